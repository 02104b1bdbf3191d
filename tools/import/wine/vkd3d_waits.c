#include "import/wine/vkd3d_waits.h"

#include "util/alloc.h"
#include "util/time.h"

/* From asking for an event to sleeping on it. */
#define SETTLING_NS (NS_PER_MS / 5)
/* From the event being set to the thread running. */
#define LONGEST_WAKING_NS (2 * NS_PER_MS)
/* A submitting thread that pauses for less has more work queued. */
#define LEAST_IDLE_NS (NS_PER_MS / 10)

struct finder {
    struct timeline *timeline;
    process_id process;
    VEC(const struct vkd3d_note *) presents;
    struct map last_regions; /* by thread: its slice */
};

static thread_id thread_of(const struct timeline *timeline, slice_id slice)
{
    return timeline_track_thread(timeline, timeline->slices.items[slice].track);
}

static slice_id add_slice(struct timeline *timeline, thread_id thread, struct span span,
                          const char *name, enum slice_role role)
{
    track_id track =
        timeline_track(timeline, timeline->threads.items[thread].process,
                       timeline_thread_track(timeline, thread), TRACK_FLAT, "vkd3d inferred");

    return timeline_add_slice(
        timeline,
        (struct slice){span.begin_ns, span.end_ns, track, strtab_add(&timeline->strings, name),
                       .role = (uint8_t)role, .category = CATEGORY_VKD3D, .flags = SLICE_INFERRED});
}

static void add_wait(struct timeline *timeline, thread_id thread, struct span span,
                     const char *name, slice_id signal)
{
    timeline_add_edge(timeline,
                      (struct edge){signal, add_slice(timeline, thread, span, name, ROLE_WAIT),
                                    EDGE_WAKE, .inferred = true});
}

static slice_id source_of(const struct vkd3d_note *signal)
{
    return signal->batch ? signal->batch : signal->slice;
}

/* The first to end after that time, or NULL. */
static const struct vkd3d_note *next_present(const struct finder *finder, int64_t time_ns)
{
    size_t at;

    vec_partition(at, &finder->presents, present, (*present)->end_ns <= time_ns);
    return at < finder->presents.count ? finder->presents.items[at] : NULL;
}

/* The sleep that began after the event was asked for, and was the first to end once it was set. */
static const struct thread_state *find_sleeper(const struct finder *finder,
                                               const struct vkd3d_note *event)
{
    const struct timeline *timeline = finder->timeline;
    const struct thread_state *first = NULL;

    for (thread_id id = 1; id < timeline->threads.count; id++) {
        if (timeline->threads.items[id].process != finder->process)
            continue;

        const struct thread_state *asking =
            schedule_state_at(&timeline->schedule, id, event->begin_ns);
        const struct thread_state *sleep =
            schedule_state_at(&timeline->schedule, id, event->end_ns);
        if (asking && asking->kind == THREAD_RUNNING && sleep && sleep->kind == THREAD_ASLEEP &&
            sleep->end_ns < (first ? first->end_ns : event->end_ns + LONGEST_WAKING_NS))
            first = sleep;
    }
    return first;
}

/* Without context switches, it is taken to be the presenting thread if that gave no sign of life.
 */
static void add_fence_wait(const struct finder *finder, const struct vkd3d_note *event)
{
    struct timeline *timeline = finder->timeline;
    const struct vkd3d_note *present = next_present(finder, event->begin_ns);
    thread_id thread = present ? thread_of(timeline, present->slice) : 0;
    struct span span = {event->begin_ns, event->end_ns};

    if (schedule_covers(&timeline->schedule, thread, span.begin_ns, span.end_ns)) {
        const struct thread_state *sleep = find_sleeper(finder, event);
        if (!sleep)
            return;
        thread = sleep->thread;
        span = (struct span){sleep->begin_ns, sleep->end_ns};
    } else if (!present || present->begin_ns < span.end_ns ||
               span.end_ns - span.begin_ns <= SETTLING_NS ||
               profile_samples(&timeline->profile, thread, span.begin_ns + SETTLING_NS, span.end_ns)
                   .count) {
        return;
    }
    add_wait(timeline, thread, span, "wait for a fence", source_of(event->signal));
}

/* Present() waits for an earlier frame to be done with. */
static void add_present_wait(const struct finder *finder, const struct vkd3d_note *blit)
{
    const struct vkd3d_note *present = next_present(finder, blit->end_ns);

    if (present && present->begin_ns < blit->end_ns)
        timeline_add_edge(finder->timeline, (struct edge){blit->batch, present->slice, EDGE_RELEASE,
                                                          .inferred = true});
}

/* Context switches tell who ended an idle time. Without them, it is taken to be the game's. */
static void add_idle_time(struct finder *finder, const struct vkd3d_note *region)
{
    struct timeline *timeline = finder->timeline;
    thread_id thread = thread_of(timeline, region->slice);
    slice_id last = map_get(&finder->last_regions, thread, 0);
    struct span idle = {timeline->slices.items[last].end_ns, region->begin_ns};
    const struct vkd3d_note *present = next_present(finder, idle.end_ns);

    map_put(&finder->last_regions, thread, 0, region->slice);
    if (!thread || !last || !present || idle.end_ns - idle.begin_ns < LEAST_IDLE_NS ||
        schedule_covers(&timeline->schedule, thread, idle.begin_ns, idle.end_ns))
        return;
    add_wait(timeline, thread, idle, "wait for work",
             add_slice(timeline, thread_of(timeline, present->slice),
                       (struct span){idle.end_ns, idle.end_ns}, "hand work to a queue", ROLE_NONE));
}

void vkd3d_waits_add(struct timeline *timeline, const vkd3d_note_list *notes, process_id process)
{
    struct finder finder = {.timeline = timeline, .process = process};

    vec_foreach (note, notes) {
        if (note->kind == VKD3D_PRESENT && thread_of(timeline, note->slice))
            vec_push(&finder.presents, note);
    }
    vec_foreach (note, notes) {
        if (note->kind == VKD3D_WAIT && note->signal)
            timeline_add_edge(timeline, (struct edge){source_of(note->signal), note->batch,
                                                      .kind = EDGE_RELEASE});
        else if (note->kind == VKD3D_EVENT && note->signal)
            add_fence_wait(&finder, note);
        else if (note->kind == VKD3D_BLIT)
            add_present_wait(&finder, note);
        else if (note->kind == VKD3D_REGION || note->kind == VKD3D_CALLBACK)
            add_idle_time(&finder, note);
    }
    vec_finish(&finder.presents);
    map_finish(&finder.last_regions);
}
