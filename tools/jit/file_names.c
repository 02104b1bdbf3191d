#include "jit/file_names.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* The pid may be followed by "-" and another number. */
static int32_t pid_in(const char *path, const char *prefix, const char *suffix)
{
    const char *name = basename(path);

    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return 0;
    name += strlen(prefix);

    const char *end = name + strspn(name, DIGITS);
    if (*end == '-')
        end += 1 + strspn(end + 1, DIGITS);

    long long pid = strcmp(end, suffix) ? 0 : strtoll(name, NULL, 10);
    return pid > 0 && pid <= INT32_MAX ? (int32_t)pid : 0;
}

int32_t jitdump_name_pid(const char *path)
{
    return pid_in(path, "jit-", ".dump");
}

int32_t perf_map_name_pid(const char *path)
{
    return pid_in(path, "perf-", ".map");
}

int32_t injected_name_pid(const char *path)
{
    return pid_in(path, "jitted-", ".so");
}
