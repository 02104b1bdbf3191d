#include "record/guests.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define COLLECTOR "/libqprof_itt.so"

/* Returns NULL if there is nothing at that path from qprof's own folder. */
static char *find_own(const char *relative)
{
    char *self = realpath("/proc/self/exe", NULL);

    if (!self)
        return NULL;

    char *path = xasprintf("%.*s%s", (int)(basename(self) - self), self, relative);
    char *found = realpath(path, NULL);
    free(path);
    free(self);
    return found;
}

void guests_add_to_list(const char *name, const char *separator, const char *value)
{
    const char *old = getenv(name);
    char *list = old && *old ? xasprintf("%s%s%s", old, separator, value) : xstrdup(value);

    setenv(name, list, 1);
    free(list);
}

void guests_enable_layer(const char *capture)
{
    const char *folders = getenv("XDG_DATA_DIRS");
    char *data = find_own(QPROF_DATADIR_FROM_BINDIR);

    if (data) {
        char *value =
            xasprintf("%s:%s", data, folders && *folders ? folders : "/usr/local/share:/usr/share");
        setenv("XDG_DATA_DIRS", value, 1);
        free(value);
        free(data);
    }
    setenv("QPROF", "1", 1);
    setenv("QPROF_DIR", capture, 1);
}

void guests_enable_render_passes(void)
{
    setenv("QPROF_RENDER_PASSES", "1", 1);
}

void guests_enable_itt(void)
{
    static const struct {
        const char *installed, *built;
        const char *variables[2];
    } collectors[] = {
        {QPROF_LIBDIR_32_FROM_BINDIR COLLECTOR,
         "../lib32" COLLECTOR,
         {"INTEL_LIBITTNOTIFY32", "INTEL_JIT_PROFILER32"}},
        {QPROF_LIBDIR_FROM_BINDIR COLLECTOR,
         "../lib" COLLECTOR,
         {"INTEL_LIBITTNOTIFY64", "INTEL_JIT_PROFILER64"}},
    };

    for (size_t i = 0; i < ARRAY_SIZE(collectors); i++) {
        char *path = find_own(collectors[i].installed);
        if (!path)
            path = find_own(collectors[i].built);
        for (size_t j = 0; path && j < ARRAY_SIZE(collectors[i].variables); j++)
            setenv(collectors[i].variables[j], path, 1);
        free(path);
    }
}

char *guests_python_folder(void)
{
    return find_own(QPROF_DATADIR_FROM_BINDIR "/qprof/python");
}
