#include "import/wine/align.h"

#include "import/wine/line.h"
#include "timeline/wine_threads.h"
#include "util/alloc.h"

static struct wine_clock find_clock(struct timeline *timeline,
                                    const struct wine_unaligned *unaligned, enum host_clock likely)
{
    size_t step = (timeline->slices.count - unaligned->first_slice) / WINE_MAX_SIGHTINGS + 1;
    wine_sightings sightings = {0};

    for (size_t id = unaligned->first_slice; id < timeline->slices.count; id += step) {
        const struct slice *slice = &timeline->slices.items[id];
        const struct wine_thread *thread = &unaligned->threads.items[slice->track];
        vec_push(&sightings, (struct wine_sighting){slice->begin_ns, thread->pid, thread->tid});
    }

    struct wine_clock clock = wine_clock_find(timeline, &sightings, unaligned->coarse, likely);
    vec_finish(&sightings);
    return clock;
}

/* Slices with doubtful times would not nest with the thread's Vulkan calls. */
static track_id track_for(struct timeline *timeline, thread_id thread, bool doubtful)
{
    track_id own = timeline_thread_track(timeline, thread);

    return doubtful ? timeline_track(timeline, timeline->threads.items[thread].process, own,
                                     TRACK_NESTED, "Wine log, coarse times")
                    : own;
}

/* In a log without +pid, only the capture tells whose handle is whose. */
static void drop_false_edges(struct timeline *timeline, size_t first)
{
    size_t kept = first;

    for (size_t i = first; i < timeline->edges.count; i++) {
        const struct edge *edge = &timeline->edges.items[i];
        int32_t pids[2] = {0};
        for (int end = 0; end < 2 && edge->inferred; end++) {
            track_id track = timeline->slices.items[end ? edge->to : edge->from].track;
            pids[end] = timeline->processes.items[timeline->tracks.items[track].process].pid;
        }
        if (pids[0] == pids[1] || MAX(pids[0], pids[1]) >= WINE_STAND_IN_BASE)
            timeline->edges.items[kept++] = *edge;
    }
    timeline->edges.count = kept;
}

/* For a thread without slices, which would tell when it had the id. */
static void name_if_sure(struct timeline *timeline, const struct wine_thread *thread)
{
    thread_id first = wine_ids_find(timeline, thread->pid, thread->tid, 0);

    if (first && first == wine_ids_find(timeline, thread->pid, thread->tid, INT64_MAX))
        wine_thread_resolve(timeline, thread, 0, 0);
}

struct resolved {
    thread_id thread;
    track_id track;
};

struct wine_clock wine_align(struct timeline *timeline, const struct wine_unaligned *unaligned,
                             enum host_clock likely)
{
    struct resolved *resolved = xcalloc(unaligned->threads.count + 1, sizeof(*resolved));

    wine_threads_bind(timeline, unaligned->threads.items, unaligned->threads.count);
    struct wine_clock clock = find_clock(timeline, unaligned, likely);

    for (size_t id = unaligned->first_slice; id < timeline->slices.count; id++) {
        struct slice *slice = &timeline->slices.items[id];
        const struct wine_thread *thread = &unaligned->threads.items[slice->track];
        struct resolved *last = &resolved[slice->track];

        slice->begin_ns = wine_clock_convert(timeline, &clock, slice->begin_ns);
        slice->end_ns = MAX(wine_clock_convert(timeline, &clock, slice->end_ns), slice->begin_ns);
        slice->flags |= clock.guessed ? SLICE_INFERRED : 0;

        /* The id may pass to another thread, and a new thread's first tick is from before it. */
        int64_t time_ns = slice->begin_ns + (unaligned->coarse ? WINE_TICK_NS : 0);
        if (!last->thread ||
            last->thread != wine_ids_find(timeline, thread->pid, thread->tid, time_ns)) {
            last->thread = wine_thread_resolve(timeline, thread, time_ns, 0);
            last->track = track_for(timeline, last->thread, unaligned->coarse || clock.guessed);
        }
        slice->track = last->track;
    }
    for (size_t i = 0; i < unaligned->threads.count; i++) {
        if (!resolved[i].thread)
            name_if_sure(timeline, &unaligned->threads.items[i]);
    }
    drop_false_edges(timeline, unaligned->first_edge);
    free(resolved);
    return clock;
}
