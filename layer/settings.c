#include "settings.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_RING_KB 8192
#define MAX_RING_KB (1024 * 1024)

static bool read_switch(const char *name, bool otherwise)
{
    const char *value = secure_getenv(name);

    return value && *value ? strcmp(value, "0") != 0 : otherwise;
}

static uint32_t read_ring_size(void)
{
    const char *digit = secure_getenv("QPROF_BUFFER_KB");
    uint32_t wanted_kb = 0, kb = 4;

    /* Not strtol(), which glibc 2.38's headers rename. */
    for (; digit && *digit >= '0' && *digit <= '9' && wanted_kb < MAX_RING_KB; digit++)
        wanted_kb = wanted_kb * 10 + (uint32_t)(*digit - '0');
    if (!wanted_kb)
        wanted_kb = DEFAULT_RING_KB;
    while (kb < wanted_kb && kb < MAX_RING_KB)
        kb *= 2;
    return kb * 1024;
}

struct settings settings_read(void)
{
    return (struct settings){
        .folder = secure_getenv("QPROF_DIR"),
        .home = secure_getenv("HOME"),
        .ring_size = read_ring_size(),
        .labels = read_switch("QPROF_LABELS", true),
        .render_passes = read_switch("QPROF_RENDER_PASSES", false),
    };
}
