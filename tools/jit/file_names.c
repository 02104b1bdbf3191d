#include "jit/file_names.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static int32_t read_pid(const char *digits)
{
    long long pid = strtoll(digits, NULL, 10);

    return pid > 0 && pid <= INT32_MAX ? (int32_t)pid : 0;
}

/* The pid may be followed by "-" and another number. */
static int32_t pid_in(const char *path, const char *prefix, const char *suffix)
{
    const char *name = basename(path);

    if (strncasecmp(name, prefix, strlen(prefix)) != 0)
        return 0;
    name += strlen(prefix);

    const char *end = name + strspn(name, DIGITS);
    if (*end == '-')
        end += 1 + strspn(end + 1, DIGITS);

    return strcasecmp(end, suffix) ? 0 : read_pid(name);
}

int32_t jitdump_name_pid(const char *path)
{
    return pid_in(path, "jit-", ".dump");
}

/* Nothing else says whose a map is, so the name counts with whatever copying or packing added. */
int32_t perf_map_name_pid(const char *path)
{
    const char *name = strcasestr(basename(path), "perf-");

    return name && strcasestr(name, ".map") ? read_pid(name + strlen("perf-")) : 0;
}

int32_t injected_name_pid(const char *path)
{
    return pid_in(path, "jitted-", ".so");
}
