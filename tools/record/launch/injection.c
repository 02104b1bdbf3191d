#include "record/launch/injection.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/settings.h"
#include "util/alloc.h"
#include "util/time.h"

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

char *injection_data_folder(void)
{
    return find_own(QPROF_DATADIR_FROM_BINDIR);
}

/* A build folder has lib and lib32, wherever they will be installed. */
char *injection_library(unsigned bits, const char *name)
{
    bool is_native = bits == INJECTION_NATIVE_BITS;
    const char *folders[] = {is_native ? QPROF_LIBDIR_FROM_BINDIR : QPROF_LIBDIR_32_FROM_BINDIR,
                             is_native ? "../lib" : "../lib32"};
    char *found = NULL;

    for (size_t i = 0; i < ARRAY_SIZE(folders) && !found && (is_native || bits == 32); i++) {
        char *relative = xasprintf("%s/%s", folders[i], name);
        found = find_own(relative);
        free(relative);
    }
    return found;
}

void injection_add_to_list(const char *name, const char *separator, const char *value)
{
    const char *old = getenv(name);
    char *list = old && *old ? xasprintf("%s%s%s", old, separator, value) : xstrdup(value);

    setenv(name, list, 1);
    free(list);
}

void injection_enable_layer(const char *capture)
{
    const char *folders = getenv("XDG_DATA_DIRS");
    char *data = injection_data_folder();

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

void injection_enable_render_passes(void)
{
    setenv("QPROF_RENDER_PASSES", "1", 1);
}

struct gate_rules injection_share_rules(void)
{
    char *origin = xasprintf("%lld", (long long)time_now_ns(CLOCK_MONOTONIC));

    setenv("QPROF_ORIGIN_NS", origin, 1);
    free(origin);
    return settings_read(NULL).rules;
}

static const struct {
    unsigned bits;
    const char *variables[2];
} collectors[] = {
    {32, {"INTEL_LIBITTNOTIFY32", "INTEL_JIT_PROFILER32"}},
    {64, {"INTEL_LIBITTNOTIFY64", "INTEL_JIT_PROFILER64"}},
};

void injection_enable_itt(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(collectors); i++) {
        char *path = injection_library(collectors[i].bits, INJECTION_ITT_LIBRARY);
        for (size_t j = 0; path && j < ARRAY_SIZE(collectors[i].variables); j++)
            setenv(collectors[i].variables[j], path, 1);
        free(path);
    }
}

void injection_disable(void)
{
    unsetenv("QPROF");
    for (size_t i = 0; i < ARRAY_SIZE(collectors); i++) {
        for (size_t j = 0; j < ARRAY_SIZE(collectors[i].variables); j++)
            unsetenv(collectors[i].variables[j]);
    }
}

char *injection_python_folder(void)
{
    return find_own(QPROF_DATADIR_FROM_BINDIR "/qprof/python");
}
