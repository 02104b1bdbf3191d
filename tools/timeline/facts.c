#include "timeline/facts.h"

static const struct arg *find_arg(const struct timeline *timeline, const char *key)
{
    const struct arg *arg = NULL;

    for (slice_id id = 1; id < timeline->slices.count && !arg; id++) {
        if (timeline->slices.items[id].category == CATEGORY_INFO)
            arg = timeline_find_arg(timeline, id, key);
    }
    return arg;
}

bool facts_include(const struct timeline *timeline, const char *key)
{
    return find_arg(timeline, key);
}

const char *facts_find(const struct timeline *timeline, const char *key)
{
    const struct arg *arg = find_arg(timeline, key);

    return arg && arg->type == ARG_STRING ? strtab_get(&timeline->strings, (string_id)arg->value)
                                          : NULL;
}
