/* The user's settings, from the environment. docs/layer.md lists them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The strings are the environment's own, and may be NULL. */
struct settings {
    const char *folder;
    const char *home;
    uint32_t ring_size;
    bool labels;
    bool render_passes;
};

struct settings settings_read(void);
