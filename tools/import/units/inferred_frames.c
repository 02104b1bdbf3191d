#include "import/units/inferred_frames.h"

#include "import/units/repeats.h"
#include "util/alloc.h"

/* A thread that sleeps this long outside Vulkan has nothing to do. */
#define LEAST_REST_NS NS_PER_S

typedef VEC(struct work_event) event_list;

struct process_work {
    bool has_frames;
    event_list events;
    span_list holes;
};

/* Some of a process's events, and the units in them. */
struct loop {
    event_list events;
    unit_list units;
};

static void loop_finish(struct loop *loop)
{
    vec_finish(&loop->events);
    vec_finish(&loop->units);
}

static void gather(struct process_work *works, struct timeline *timeline)
{
    struct graphics *graphics = &timeline->graphics;

    vec_foreach (call, &graphics->loop_calls) {
        struct process_work *work = &works[timeline->threads.items[call->thread].process];
        if (!work->has_frames)
            vec_push(&work->events, (struct work_event){call->begin_ns, call->end_ns, call->thread,
                                                        .queue = call->queue});
    }
    vec_foreach (hole, &graphics->loop_holes)
        vec_push(&works[hole->process].holes, (struct span){hole->begin_ns, hole->end_ns});
    vec_finish(&graphics->loop_calls);
    vec_finish(&graphics->loop_holes);
}

static bool is_rest(const struct timeline *timeline, const struct work_event *before,
                    const struct work_event *event)
{
    int64_t gap_ns = event->begin_ns - before->end_ns;

    if (gap_ns < LEAST_REST_NS)
        return false;

    const struct thread_state *state =
        schedule_state_at(&timeline->schedule, event->thread, before->end_ns + gap_ns / 2);
    if (!state || state->kind == THREAD_UNKNOWN)
        return true;
    return state->kind == THREAD_ASLEEP && state->sleep.cause != SLEEP_STOPPED &&
           state->sleep.cause != SLEEP_FILE && state->sleep.cause != SLEEP_PAGE_FAULT;
}

/* What is a rest depends on how much was read, so the other units keep their numbers. */
static void drop_rests(unit_list *units, const struct work_event *events,
                       const struct timeline *timeline)
{
    size_t count = 0;

    vec_foreach (unit, units) {
        size_t at = unit->after;
        while (at < unit->last && !is_rest(timeline, &events[at], &events[at + 1]))
            at++;
        if (at == unit->last)
            units->items[count++] = *unit;
    }
    units->count = count < LEAST_UNITS ? 0 : count;
}

/* Keeps the events as `best` if their units cover more time. */
static void try_loop(struct loop *best, const struct timeline *timeline, const span_list *holes,
                     const struct work_event *events, size_t count)
{
    struct loop loop = {0};

    vec_append(&loop.events, events, count);
    for (size_t i = 1; i < count; i++)
        loop.events.items[i].follows_hole =
            spans_touch(holes, events[i - 1].end_ns, events[i].end_ns);
    loop.units = repeats_find(loop.events.items, count);
    drop_rests(&loop.units, events, timeline);
    if (repeats_covered_ns(loop.events.items, &loop.units) >
        repeats_covered_ns(best->events.items, &best->units)) {
        loop_finish(best);
        *best = loop;
    } else {
        loop_finish(&loop);
    }
}

static uint64_t time_key(const void *event)
{
    return (uint64_t)((const struct work_event *)event)->end_ns;
}

static uint64_t thread_key(const void *event)
{
    return ((const struct work_event *)event)->thread;
}

/* Threads interleave by chance, so each is tried alone. All together count only where none has a
 * loop of its own, as when a pool's threads take turns. */
static struct loop find_loop(const struct timeline *timeline, struct process_work *work)
{
    event_list *events = &work->events;
    struct loop best = {0};

    spans_merge(&work->holes, 0);
    vec_sort_by(events, time_key);
    vec_sort_by(events, thread_key);
    for (size_t first = 0, end = 1; first < events->count; end++) {
        if (end < events->count && events->items[end].thread == events->items[first].thread)
            continue;
        try_loop(&best, timeline, &work->holes, &events->items[first], end - first);
        first = end;
    }
    if (!best.units.count && events->items->thread != vec_last(events)->thread) {
        vec_sort_by(events, time_key);
        try_loop(&best, timeline, &work->holes, events->items, events->count);
    }
    return best;
}

static size_t count_submits(const struct loop *loop, const struct work_unit *unit)
{
    size_t count = 0;

    for (size_t i = unit->after + 1; i <= unit->last; i++)
        count += loop->events.items[i].queue != 0;
    return count;
}

static void show_loop(struct timeline *timeline, process_id process, const struct loop *loop)
{
    size_t submit_count = 0;

    vec_foreach (unit, &loop->units)
        submit_count += count_submits(loop, unit);
    submit_count = (submit_count + loop->units.count / 2) / loop->units.count;

    char *name = xasprintf("Inferred frames (%zu submit%s each)", submit_count,
                           submit_count == 1 ? "" : "s");
    track_id frames = timeline_track(timeline, process, 0, TRACK_FLAT, name);
    track_id times = timeline_track(timeline, process, 0, TRACK_COUNTER, "Inferred frame time, ms");

    vec_foreach (unit, &loop->units) {
        const struct work_event *last = &loop->events.items[unit->last];
        struct slice slice = {loop->events.items[unit->after].end_ns, last->end_ns, .track = frames,
                              .flags = SLICE_INFERRED};
        struct frame frame = {
            .thread = last->thread,
            .number = unit->number,
            .follows = unit > loop->units.items && unit[-1].last == unit->after,
            .inferred_submits = (uint32_t)submit_count,
        };

        timeline_add_frame(timeline, slice, frame);
        timeline_add_arg(timeline, "submits", ARG_UINT, count_submits(loop, unit));
        counter_add(timeline_counter(timeline, times, FRAME_TIME_COUNTER, "ms", COUNTER_LEVEL),
                    slice.begin_ns, (double)(slice.end_ns - slice.begin_ns) / NS_PER_MS);
    }
    free(name);
}

void inferred_frames_add(struct timeline *timeline)
{
    size_t count = timeline->processes.count;
    struct process_work *works = xcalloc(count, sizeof(*works));

    for (process_id id = 1; id < count; id++)
        works[id].has_frames =
            timeline->processes.items[id].last_watch.source == FRAMES_FROM_SWAPCHAIN;
    vec_foreach (frame, &timeline->graphics.frames)
        works[timeline->tracks.items[timeline->slices.items[frame->slice].track].process]
            .has_frames = true;
    gather(works, timeline);

    for (process_id id = 0; id < count; id++) {
        struct loop loop =
            works[id].events.count ? find_loop(timeline, &works[id]) : (struct loop){0};
        if (loop.events.items)
            show_loop(timeline, id, &loop);
        loop_finish(&loop);
        vec_finish(&works[id].events);
        vec_finish(&works[id].holes);
    }
    free(works);
}
