#include "fake_machine.h"

#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"

static void make_parents(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(scratch_path(scratch_printf("%.*s", (int)(slash - path), path)), 0777);
}

void put_bytes(const char *path, const void *bytes, size_t size)
{
    make_parents(path);
    scratch_write(path, bytes, size);
}

void put(const char *path, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const char *text = scratch_vprintf(format, args);
    va_end(args);
    put_bytes(path, text, strlen(text));
}

void put_link(const char *path, const char *target)
{
    make_parents(path);
    assert_int_equal(symlink(target, scratch_path(path)), 0);
}

static void free_readings(void *readings)
{
    vec_finish((reading_list *)readings);
}

reading_list *new_readings(void)
{
    reading_list *readings = scratch_alloc(sizeof(*readings));

    scratch_defer(free_readings, readings);
    return readings;
}

int64_t sum_of(const reading_list *readings, enum noted_counter counter, const char *program)
{
    int64_t sum = -1;

    vec_foreach (reading, readings) {
        if (reading->counter == counter && !strcmp(reading->program.text, program))
            sum = MAX(sum, 0) + (int64_t)reading->value;
    }
    return sum;
}

int64_t last_of(const reading_list *readings, enum noted_counter counter)
{
    int64_t last = -1;

    vec_foreach (reading, readings) {
        if (reading->counter == counter)
            last = (int64_t)reading->value;
    }
    return last;
}
