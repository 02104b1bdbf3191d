#include "export/trace/crop.h"

#include "util/alloc.h"

enum fate {
    DROPPED,
    LINKED,
    INSIDE,
};

struct crop {
    struct timeline *timeline;
    const span_list *spans;
    int32_t pid;
};

/* What only touches a span at an end is outside it. */
static bool is_inside(const struct crop *crop, process_id process, int64_t begin_ns, int64_t end_ns)
{
    int64_t inset_ns = end_ns - begin_ns > 1;

    return (!crop->pid || !process || crop->timeline->processes.items[process].pid == crop->pid) &&
           spans_touch(crop->spans, begin_ns + inset_ns, end_ns - inset_ns);
}

static bool is_thread_inside(const struct crop *crop, thread_id thread, int64_t begin_ns,
                             int64_t end_ns)
{
    return is_inside(crop, crop->timeline->threads.items[thread].process, begin_ns, end_ns);
}

static bool is_track_inside(const struct crop *crop, track_id track, int64_t begin_ns,
                            int64_t end_ns)
{
    return is_inside(crop, crop->timeline->tracks.items[track].process, begin_ns, end_ns);
}

static void crop_edges(struct timeline *timeline, uint8_t *fates)
{
    size_t count = 0;

    vec_foreach (edge, &timeline->edges) {
        if (fates[edge->from] != INSIDE && fates[edge->to] != INSIDE)
            continue;
        fates[edge->from] = MAX(fates[edge->from], LINKED);
        fates[edge->to] = MAX(fates[edge->to], LINKED);
        timeline->edges.items[count++] = *edge;
    }
    timeline->edges.count = count;
}

static void crop_slices(const struct crop *crop)
{
    struct timeline *timeline = crop->timeline;
    uint8_t *fates = xcalloc(timeline->slices.count, sizeof(*fates));
    slice_id *new_ids = xcalloc(timeline->slices.count, sizeof(*new_ids));
    slice_id count = 1;

    for (slice_id id = 1; id < timeline->slices.count; id++) {
        const struct slice *slice = &timeline->slices.items[id];
        if (is_track_inside(crop, slice->track, slice->begin_ns, slice->end_ns))
            fates[id] = INSIDE;
    }
    crop_edges(timeline, fates);
    for (slice_id id = 1; id < timeline->slices.count; id++) {
        if (fates[id]) {
            timeline->slices.items[count] = timeline->slices.items[id];
            new_ids[id] = count++;
        }
    }
    timeline->slices.count = count;
    vec_foreach (edge, &timeline->edges) {
        edge->from = new_ids[edge->from];
        edge->to = new_ids[edge->to];
    }
    timeline->graphics.frames.count = timeline->compiles.count = 0;
    free(new_ids);
    free(fates);
}

static void crop_samples(const struct crop *crop, sample_list *samples)
{
    size_t count = 0;

    vec_foreach (sample, samples) {
        if (is_thread_inside(crop, sample->thread, sample->time_ns, sample->time_ns))
            samples->items[count++] = *sample;
    }
    samples->count = count;
}

/* A trace shows a state by the runs around it, so each keeps its neighbours. Of those that go, one
 * stays as unknown, so that no sleep seems to last across what was cut. */
static void crop_states(const struct crop *crop)
{
    struct schedule *schedule = &crop->timeline->schedule;
    struct thread_state *states = schedule->states.items;
    bool was_inside = false, was_kept = false;
    size_t count = 0;

    for (size_t i = 0; i < schedule->states.count; i++) {
        struct thread_state state = states[i];
        const struct thread_state *next = i + 1 < schedule->states.count ? &states[i + 1] : &state;
        bool inside = is_thread_inside(crop, state.thread, state.begin_ns, state.end_ns);
        bool follows = count && states[count - 1].thread == state.thread;
        bool kept = inside || (was_inside && follows) ||
                    (next->thread == state.thread &&
                     is_thread_inside(crop, next->thread, next->begin_ns, next->end_ns));

        if (!kept)
            state = (struct thread_state){state.begin_ns, state.end_ns, state.thread, .stack = 0};
        if (kept || (was_kept && follows))
            states[count++] = state;
        was_inside = inside;
        was_kept = kept;
    }
    schedule->states.count = count;
}

static void crop_counter(const struct crop *crop, struct counter *counter)
{
    size_t count = 0;

    vec_foreach (value, &counter->values) {
        if (is_inside(crop, counter->process, value->time_ns, value->time_ns))
            counter->values.items[count++] = *value;
    }
    counter->values.count = count;
}

void timeline_crop(struct timeline *timeline, const span_list *spans, int32_t pid)
{
    struct crop crop = {timeline, spans, pid};

    crop_slices(&crop);
    crop_samples(&crop, &timeline->profile.samples);
    crop_samples(&crop, &timeline->profile.other_samples);
    crop_states(&crop);
    vec_foreach (counter, &timeline->counters)
        crop_counter(&crop, counter);
}
