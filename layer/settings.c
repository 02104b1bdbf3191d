#include "settings.h"

#include <stdlib.h>
#include <string.h>

static bool read_switch(const char *name, bool otherwise)
{
    const char *value = secure_getenv(name);

    return value && *value ? strcmp(value, "0") != 0 : otherwise;
}

static uint32_t read_ring_size(void)
{
    const char *value = secure_getenv("QPROF_BUFFER_KB");
    long wanted_kb = value ? strtol(value, NULL, 10) : 0;
    uint32_t kb = 4;

    if (wanted_kb <= 0)
        wanted_kb = 8192;
    while ((long)kb < wanted_kb && kb < 1024 * 1024)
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
