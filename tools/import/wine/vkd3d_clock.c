#include "import/wine/vkd3d_clock.h"

#include "util/alloc.h"
#include "util/time.h"

#define MIN_PRESENTS 4
/* Two clocks drift apart, so only this many are used. */
#define MAX_PRESENTS 256
/* How well the middle half must agree. */
#define MAX_SPREAD_NS (NS_PER_MS / 4)

typedef VEC(int64_t) time_list;

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int compare_sightings(const void *a, const void *b)
{
    const struct wine_sighting *left = a, *right = b;

    return COMPARE(left->time_ns, right->time_ns);
}

static bool match(const struct timeline *timeline, process_id process,
                  const wine_sightings *presents, int64_t *offset_ns)
{
    time_list times = {0};
    bool from_first = false;

    vec_foreach (frame, &timeline->graphics.frames) {
        if (frame->present && timeline->threads.items[frame->thread].process == process) {
            vec_push(&times, timeline->slices.items[frame->present].end_ns);
            from_first |= !frame->number;
        }
    }
    vec_sort(&times, compare_times);
    times.count = MIN(MIN(times.count, presents->count), MAX_PRESENTS);
    for (size_t i = 0; i < times.count; i++)
        times.items[i] -= presents->items[i].time_ns;
    vec_sort(&times, compare_times);

    bool agrees = from_first && times.count >= MIN_PRESENTS &&
                  times.items[times.count * 3 / 4] - times.items[times.count / 4] <= MAX_SPREAD_NS;
    if (agrees)
        *offset_ns = times.items[times.count / 2];
    vec_finish(&times);
    return agrees;
}

bool vkd3d_clock_find(const struct timeline *timeline, wine_sightings *presents, int64_t *offset_ns)
{
    struct map tried = {0};
    bool found = false;

    vec_sort(presents, compare_sightings);
    vec_foreach (frame, &timeline->graphics.frames) {
        process_id process = timeline->threads.items[frame->thread].process;
        if (!found && !map_get(&tried, process, 0))
            found = match(timeline, process, presents, offset_ns);
        map_put(&tried, process, 0, 1);
    }
    map_finish(&tried);
    if (found)
        return true;

    *offset_ns = 0;
    for (slice_id id = 1; id < timeline->slices.count; id++) {
        const struct slice *slice = &timeline->slices.items[id];
        if (slice->category == CATEGORY_VULKAN && (!*offset_ns || slice->begin_ns < *offset_ns))
            *offset_ns = slice->begin_ns;
    }
    return false;
}
