#include "export/trace/lanes.h"

#include "util/merge_sort.h"

/* Past this, slices share the last lane's number plus their own id: each gets a lane to itself,
 * rather than a search that grows with the square of their count. */
#define MAX_SHARED_LANES 4096

typedef VEC(slice_id) slice_list;
typedef VEC(slice_list) track_lanes;

/* A parent begins before its children, and ends after them. */
static inline bool begins_before(const void *a, const void *b, const void *slices)
{
    const struct slice *x = (const struct slice *)slices + *(const slice_id *)a;
    const struct slice *y = (const struct slice *)slices + *(const slice_id *)b;

    if (x->begin_ns != y->begin_ns)
        return x->begin_ns < y->begin_ns;
    return x->end_ns != y->end_ns ? x->end_ns > y->end_ns : x < y;
}

static inline bool ends_before(const void *a, const void *b, const void *slices)
{
    int64_t x = ((const struct slice *)slices)[*(const slice_id *)a].end_ns;
    int64_t y = ((const struct slice *)slices)[*(const slice_id *)b].end_ns;

    return x != y ? x < y : begins_before(b, a, slices);
}

static uint32_t choose_lane(const struct timeline *timeline, track_lanes *lanes, slice_id id)
{
    const struct slice *slices = timeline->slices.items, *slice = &slices[id];
    bool nests = timeline->tracks.items[slice->track].kind != TRACK_FLAT;

    for (uint32_t lane = 0; lane < MAX_SHARED_LANES; lane++) {
        if (lane == lanes->count)
            vec_push(lanes, (slice_list){0});

        slice_list *open = &lanes->items[lane];
        while (open->count && slices[*vec_last(open)].end_ns <= slice->begin_ns)
            open->count--;
        if (!open->count || (nests && open->count < LANE_MAX_DEPTH &&
                             slice->end_ns <= slices[*vec_last(open)].end_ns)) {
            vec_push(open, id);
            return lane;
        }
    }
    return MAX_SHARED_LANES + id;
}

/* By slice. The caller frees it. */
static uint32_t *assign_lanes(const struct timeline *timeline, const slice_list *beginnings)
{
    track_lanes *tracks = xcalloc(timeline->tracks.count, sizeof(*tracks));
    uint32_t *lanes = xcalloc(timeline->slices.count, sizeof(*lanes));

    vec_foreach (id, beginnings) {
        const struct slice *slice = &timeline->slices.items[*id];
        if (slice->end_ns > slice->begin_ns)
            lanes[*id] = choose_lane(timeline, &tracks[slice->track], *id);
    }

    for (size_t i = 0; i < timeline->tracks.count; i++) {
        vec_foreach (lane, &tracks[i])
            vec_finish(lane);
        vec_finish(&tracks[i]);
    }
    free(tracks);
    return lanes;
}

lane_events lanes_lay_out(const struct timeline *timeline)
{
    const struct slice *slices = timeline->slices.items;
    slice_list beginnings = {0}, ends = {0};
    lane_events events = {0};

    for (slice_id id = 1; id < timeline->slices.count; id++) {
        vec_push(&beginnings, id);
        if (slices[id].end_ns > slices[id].begin_ns)
            vec_push(&ends, id);
    }
    vec_merge_sort(&beginnings, begins_before, slices);
    vec_merge_sort(&ends, ends_before, slices);

    uint32_t *lanes = assign_lanes(timeline, &beginnings);
    vec_reserve(&events, beginnings.count + ends.count);
    for (size_t begun = 0, ended = 0; begun < beginnings.count || ended < ends.count;) {
        bool is_end = begun == beginnings.count ||
                      (ended < ends.count && slices[ends.items[ended]].end_ns <=
                                                 slices[beginnings.items[begun]].begin_ns);
        slice_id id = is_end ? ends.items[ended++] : beginnings.items[begun++];
        vec_push(&events, (struct lane_event){id, lanes[id] & INT32_MAX, is_end});
    }

    free(lanes);
    vec_finish(&beginnings);
    vec_finish(&ends);
    return events;
}

static inline bool flow_end_is_before(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct flow_end *)a)->event < ((const struct flow_end *)b)->event;
}

flow_ends lanes_attach_flows(const struct timeline *timeline, const lane_events *events)
{
    struct {
        uint32_t begin, end;
    } *events_of = xcalloc(timeline->slices.count, sizeof(*events_of));
    flow_ends ends = {0};

    for (uint32_t i = 0; i < events->count; i++) {
        events_of[events->items[i].slice].end = i;
        if (!events->items[i].end)
            events_of[events->items[i].slice].begin = i;
    }
    for (uint32_t i = 0; i < timeline->edges.count; i++) {
        const struct edge *edge = &timeline->edges.items[i];
        uint32_t from = events_of[edge->from].begin;
        uint32_t to =
            events_of[edge->to].begin > from ? events_of[edge->to].begin : events_of[edge->to].end;
        if (to > from) {
            vec_push(&ends, (struct flow_end){from, (i + 1) & INT32_MAX, false});
            vec_push(&ends, (struct flow_end){to, (i + 1) & INT32_MAX, true});
        }
    }
    free(events_of);
    vec_merge_sort(&ends, flow_end_is_before, NULL);
    return ends;
}
