#include "record/notes/debug_switches.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static const struct {
    const char *key, *variable, *pattern;
} switches[] = {
    {"validation_switch", "VK_INSTANCE_LAYERS", "*VK_LAYER_KHRONOS_validation*"},
    {"validation_switch", "VK_LOADER_LAYERS_ENABLE", "*validation*"},
    {"logging_switch", "PROTON_LOG", "!(|0)"},
    /* The channels that log in every frame. */
    {"logging_switch", "WINEDEBUG",
     "?(*,)?(trace)\\+@(all|relay|seh|heap|server|?([ef])sync|file|vulkan|d3d*([0-9]))?(,*)"},
    {"logging_switch", "DXVK_LOG_LEVEL", "@(debug|trace)"},
    {"logging_switch", "VKD3D_DEBUG", "@(warn|trace)"},
};

void debug_switches_read(void (*add)(void *data, const char *key, const char *value), void *data)
{
    const char *last_key = "";

    for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
        const char *value = getenv(switches[i].variable);

        if (value && strcmp(switches[i].key, last_key) != 0 &&
            !fnmatch(switches[i].pattern, value, FNM_EXTMATCH)) {
            add(data, switches[i].key, switches[i].variable);
            last_key = switches[i].key;
        }
    }
}
