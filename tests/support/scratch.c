#include "test.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct deferred {
    struct deferred *earlier;
    void (*undo)(void *);
    void *data;
};

struct scope {
    struct scope *outer;
    struct deferred *latest;
    char *dir;
};

static struct scope *scope;

static void *checked(void *allocation)
{
    if (!allocation)
        abort();
    return allocation;
}

void fail_test_at(const char *file, int line, const char *fmt, ...)
{
    va_list args;

    /* Not print_error(), which cuts a message at 1 kB. */
    fflush(stdout);
    va_start(args, fmt);
    vfprintf(stderr, fmt, args);
    va_end(args);
    fputc('\n', stderr);
    _fail(file, line);
    abort();
}

int scratch_begin(void **state)
{
    struct scope *inner = checked(calloc(1, sizeof(*inner)));

    inner->outer = scope;
    scope = inner;
    return 0;
}

int scratch_end(void **state)
{
    struct scope *ended = scope;

    while (ended->latest) {
        struct deferred *deferred = ended->latest;
        ended->latest = deferred->earlier;
        deferred->undo(deferred->data);
        free(deferred);
    }
    scope = ended->outer;
    free(ended);
    return 0;
}

int scratch_exit(int failures)
{
    scratch_end(NULL);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

void scratch_defer(void (*undo)(void *), void *data)
{
    struct deferred *deferred = checked(malloc(sizeof(*deferred)));

    *deferred = (struct deferred){scope->latest, undo, data};
    scope->latest = deferred;
}

void *scratch_alloc(size_t size)
{
    void *memory = checked(calloc(1, size));

    scratch_defer(free, memory);
    return memory;
}

char *scratch_vprintf(const char *fmt, va_list args)
{
    char *text;

    if (vasprintf(&text, fmt, args) < 0)
        abort();
    scratch_defer(free, text);
    return text;
}

char *scratch_printf(const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    char *text = scratch_vprintf(fmt, args);
    va_end(args);
    return text;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    remove(path);
    return 0;
}

static void remove_dir(void *dir)
{
    if (getenv("QPROF_TEST_KEEP"))
        printf("kept %s\n", (char *)dir);
    else
        nftw(dir, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_dir(void)
{
    if (!scope->dir) {
        /* Not TMPDIR, which may be closed to the ordinary user that some tests run as. */
        char *dir = scratch_printf("/tmp/qprof-test-XXXXXX");
        if (!mkdtemp(dir) || chmod(dir, 01777) != 0)
            fail_test("%s: %s", dir, strerror(errno));
        scratch_defer(remove_dir, dir);
        scope->dir = dir;
    }
    return scope->dir;
}

const char *scratch_path(const char *name)
{
    return scratch_printf("%s/%s", scratch_dir(), name);
}

const char *scratch_unique_path(const char *name)
{
    static unsigned count;

    return scratch_printf("%s/%u-%s", scratch_dir(), ++count, name);
}

char *scratch_read(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        fail_test("%s: %s", path, strerror(errno));

    /* Files in /proc have no size to ask for. */
    char *data, block[4096];
    size_t total, count;
    FILE *copy = checked(open_memstream(&data, &total));
    while ((count = fread(block, 1, sizeof(block), file)) > 0)
        fwrite(block, 1, count, copy);
    fclose(copy);
    fclose(file);

    scratch_defer(free, data);
    if (size)
        *size = total;
    return data;
}

const char *scratch_write(const char *name, const void *data, size_t size)
{
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wbe");

    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        fail_test("%s: %s", path, strerror(errno));
    return path;
}
