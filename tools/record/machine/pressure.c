#include "record/machine/pressure.h"

#include "record/machine/kernel_file.h"

static const struct {
    const char *file;
    enum noted_counter counter;
} kinds[PRESSURE_KIND_COUNT] = {
    {"cpu", NOTED_CPU_PRESSURE},
    {"memory", NOTED_MEMORY_PRESSURE},
    {"io", NOTED_IO_PRESSURE},
};

/* The first line is the one for "some" threads. */
bool pressure_file_read(int fd, uint64_t *total_ns)
{
    char text[256];

    kernel_file_read(fd, text, sizeof(text));
    const char *total = strstr(text, "total=");
    *total_ns = total ? strtoull(total + strlen("total="), NULL, 10) * 1000 : 0;
    return total;
}

bool pressure_init(struct pressure *pressure, const char *root)
{
    uint64_t total_ns;

    *pressure = (struct pressure){0};
    for (size_t i = 0; i < PRESSURE_KIND_COUNT; i++)
        pressure->files[i] = kernel_file_open("%s/proc/pressure/%s", root, kinds[i].file);
    return pressure_file_read(pressure->files[0], &total_ns);
}

void pressure_finish(struct pressure *pressure)
{
    for (size_t i = 0; i < PRESSURE_KIND_COUNT; i++)
        kernel_file_close(pressure->files[i]);
}

void pressure_read(struct pressure *pressure, int64_t now_ns, reading_list *readings)
{
    uint64_t total_ns;

    for (size_t i = 0; i < PRESSURE_KIND_COUNT; i++) {
        if (pressure_file_read(pressure->files[i], &total_ns))
            readings_add_total(readings, kinds[i].counter, &pressure->totals[i], now_ns, total_ns);
    }
}
