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
