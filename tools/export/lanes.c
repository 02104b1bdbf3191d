#include "export/lanes.h"

#include "util/alloc.h"

/* Past this, slices share the last lane's number plus their own id: each gets a lane to itself,
 * rather than a search that grows with the square of their count. */
#define MAX_SHARED_LANES 4096

typedef VEC(slice_id) slice_stack;
typedef VEC(slice_stack) track_lanes;

static int compare_beginnings(const void *a, const void *b, void *slices)
{
    const struct lane_event *left = a, *right = b;
    const struct slice *x = (struct slice *)slices + left->slice;
    const struct slice *y = (struct slice *)slices + right->slice;

    if (x->begin_ns != y->begin_ns)
        return COMPARE(x->begin_ns, y->begin_ns);
    if (x->end_ns != y->end_ns)
        return COMPARE(y->end_ns, x->end_ns);
    return COMPARE(left->slice, right->slice);
}

static int compare_ends(const void *a, const void *b, void *slices)
{
    int64_t x = ((struct slice *)slices)[((const struct lane_event *)a)->slice].end_ns;
    int64_t y = ((struct slice *)slices)[((const struct lane_event *)b)->slice].end_ns;

    return x != y ? COMPARE(x, y) : compare_beginnings(b, a, slices);
}

static uint32_t place(const struct timeline *timeline, track_lanes *lanes, slice_id id)
{
    const struct slice *slices = timeline->slices.items, *slice = &slices[id];
    bool nests = timeline->tracks.items[slice->track].kind != TRACK_FLAT;

    for (uint32_t lane = 0; lane < MAX_SHARED_LANES; lane++) {
        if (lane == lanes->count)
            vec_push(lanes, (slice_stack){0});

        slice_stack *open = &lanes->items[lane];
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

static void assign_lanes(const struct timeline *timeline, lane_events *beginnings)
{
    track_lanes *tracks = xcalloc(timeline->tracks.count, sizeof(*tracks));

    vec_foreach (event, beginnings) {
        const struct slice *slice = &timeline->slices.items[event->slice];
        if (slice->end_ns > slice->begin_ns)
            event->lane = place(timeline, &tracks[slice->track], event->slice);
    }

    for (size_t i = 0; i < timeline->tracks.count; i++) {
        vec_foreach (lane, &tracks[i])
            vec_finish(lane);
        vec_finish(&tracks[i]);
    }
    free(tracks);
}

lane_events lanes_lay_out(const struct timeline *timeline)
{
    struct slice *slices = timeline->slices.items;
    lane_events beginnings = {0}, ends = {0}, events = {0};

    for (slice_id id = 1; id < timeline->slices.count; id++)
        vec_push(&beginnings, (struct lane_event){.slice = id});
    if (!beginnings.count)
        return events;
    qsort_r(beginnings.items, beginnings.count, sizeof(*events.items), compare_beginnings, slices);
    assign_lanes(timeline, &beginnings);

    vec_foreach (event, &beginnings) {
        if (slices[event->slice].end_ns > slices[event->slice].begin_ns)
            vec_push(&ends, (struct lane_event){event->slice, event->lane, true});
    }
    if (ends.count)
        qsort_r(ends.items, ends.count, sizeof(*events.items), compare_ends, slices);

    vec_reserve(&events, beginnings.count + ends.count);
    size_t next_end = 0;
    vec_foreach (event, &beginnings) {
        while (next_end < ends.count &&
               slices[ends.items[next_end].slice].end_ns <= slices[event->slice].begin_ns)
            vec_push(&events, ends.items[next_end++]);
        vec_push(&events, *event);
    }
    while (next_end < ends.count)
        vec_push(&events, ends.items[next_end++]);

    vec_finish(&beginnings);
    vec_finish(&ends);
    return events;
}

static int compare_flow_ends(const void *a, const void *b)
{
    const struct flow_end *left = a, *right = b;

    return left->event != right->event ? COMPARE(left->event, right->event)
                                       : COMPARE(left->flow, right->flow);
}

flow_ends lanes_place_flows(const struct timeline *timeline, const lane_events *events)
{
    struct {
        size_t begin, end;
    } *places = xcalloc(timeline->slices.count, sizeof(*places));
    flow_ends ends = {0};

    for (size_t i = 0; i < events->count; i++) {
        places[events->items[i].slice].end = i;
        if (!events->items[i].end)
            places[events->items[i].slice].begin = i;
    }
    for (uint32_t i = 0; i < timeline->edges.count; i++) {
        const struct edge *edge = &timeline->edges.items[i];
        size_t from = places[edge->from].begin;
        size_t to = places[edge->to].begin > from ? places[edge->to].begin : places[edge->to].end;
        if (to > from) {
            vec_push(&ends, (struct flow_end){from, i + 1, false});
            vec_push(&ends, (struct flow_end){to, i + 1, true});
        }
    }
    free(places);
    vec_sort(&ends, compare_flow_ends);
    return ends;
}
