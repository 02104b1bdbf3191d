#include "timeline/wine_ids.h"

void wine_ids_finish(struct wine_ids *ids)
{
    vec_finish(&ids->bindings);
    map_finish(&ids->by_tid);
    map_finish(&ids->by_pid);
    map_finish(&ids->by_thread);
}
