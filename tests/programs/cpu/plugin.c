/* Built twice, so that two libraries have different functions at the same place. */
#include "burn.h"

static FUNCTION void PLUGIN_WORK(long ms)
{
    burn(ms);
}

__attribute__((visibility("default"))) void plugin_run(long ms);

void plugin_run(long ms)
{
    PLUGIN_WORK(ms);
}
