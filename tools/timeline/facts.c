#include "timeline/facts.h"

bool facts_include(const struct timeline *timeline, const char *key)
{
    for (slice_id id = 1; id < timeline->slices.count; id++) {
        if (timeline->slices.items[id].category == CATEGORY_INFO &&
            timeline_find_arg(timeline, id, key))
            return true;
    }
    return false;
}
