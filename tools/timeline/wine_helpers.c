#include "timeline/wine_helpers.h"

#include <strings.h>

#include "util/alloc.h"

bool wine_is_helper(const char *name)
{
    static const char *const helpers[] = {
        "conhost.exe",    "explorer.exe",        "plugplay.exe", "rpcss.exe",  "services.exe",
        "start.exe",      "steam.exe",           "svchost.exe",  "tabtip.exe", "wineboot.exe",
        "winedevice.exe", "winemenubuilder.exe", "xalia.exe",
    };

    for (size_t i = 0; i < ARRAY_SIZE(helpers); i++) {
        if (!strcasecmp(name, helpers[i]))
            return true;
    }
    return false;
}

bool *wine_helpers_find(const struct timeline *timeline)
{
    bool *helpers = xcalloc(timeline->processes.count, sizeof(*helpers));

    for (process_id id = 1; id < timeline->processes.count; id++)
        helpers[id] =
            wine_is_helper(strtab_get(&timeline->strings, timeline->processes.items[id].name));
    vec_foreach (frame, &timeline->graphics.frames)
        helpers[timeline->threads.items[frame->thread].process] = false;
    return helpers;
}
