#include "timeline/timeline.h"

#include <inttypes.h>
#include <string.h>

#include "util/alloc.h"

void timeline_init(struct timeline *timeline)
{
    *timeline = (struct timeline){0};
    vec_push(&timeline->processes, (struct process){0});
    vec_push(&timeline->threads, (struct thread){0});
    vec_push(&timeline->tracks, (struct track){0});
    vec_push(&timeline->slices, (struct slice){0});
    vec_push(&timeline->counters, (struct counter){0});
    profile_init(&timeline->profile);
}

void timeline_finish(struct timeline *timeline)
{
    strtab_finish(&timeline->strings);
    vec_finish(&timeline->processes);
    vec_finish(&timeline->threads);
    vec_finish(&timeline->tracks);
    vec_finish(&timeline->slices);
    vec_finish(&timeline->args);
    vec_finish(&timeline->edges);
    vec_foreach (counter, &timeline->counters)
        vec_finish(&counter->values);
    vec_finish(&timeline->counters);
    vec_finish(&timeline->compiles);
    vec_finish(&timeline->graphics.frames);
    vec_finish(&timeline->graphics.queues);
    vec_finish(&timeline->graphics.heap_readings);
    vec_finish(&timeline->graphics.counted_work);
    vec_finish(&timeline->graphics.loop_calls);
    vec_finish(&timeline->graphics.loop_holes);
    profile_finish(&timeline->profile);
    schedule_finish(&timeline->schedule);
    clocks_finish(&timeline->clocks);
    jit_finish(&timeline->jit);
    wine_ids_finish(&timeline->wine_ids);
    pid_namespaces_finish(&timeline->pid_namespaces);
    vec_finish(&timeline->excerpt);
    map_finish(&timeline->process_ids);
    map_finish(&timeline->thread_ids);
    map_finish(&timeline->track_ids);
}

const char *category_name(enum category category)
{
    static const char *const names[] = {
#define X(id, name) name,
        CATEGORIES(X)
#undef X
    };

    return names[category];
}

process_id timeline_process(struct timeline *timeline, int32_t pid)
{
    process_id id = map_get(&timeline->process_ids, (uint32_t)pid, 0);

    if (!id) {
        id = (process_id)timeline->processes.count;
        vec_push(&timeline->processes, (struct process){.pid = pid});
        map_put(&timeline->process_ids, (uint32_t)pid, 0, id);
    }
    return id;
}

thread_id timeline_find_thread(const struct timeline *timeline, int32_t pid, int32_t tid)
{
    return map_get(&timeline->thread_ids, (uint32_t)pid, (uint32_t)tid);
}

thread_id timeline_thread(struct timeline *timeline, int32_t pid, int32_t tid)
{
    thread_id id = timeline_find_thread(timeline, pid, tid);

    if (!id) {
        process_id process = timeline_process(timeline, pid);
        id = (thread_id)timeline->threads.count;
        vec_push(&timeline->threads, (struct thread){.process = process, .tid = tid});
        map_put(&timeline->thread_ids, (uint32_t)pid, (uint32_t)tid, id);
    }
    return id;
}

thread_id timeline_own_thread(struct timeline *timeline, int32_t pid, int32_t own_tid)
{
    return timeline_thread(timeline, pid,
                           pid_namespaces_tid(&timeline->pid_namespaces, pid, own_tid));
}

track_id timeline_add_track(struct timeline *timeline, struct track track)
{
    vec_push(&timeline->tracks, track);
    return (track_id)timeline->tracks.count - 1;
}

track_id timeline_thread_track(struct timeline *timeline, thread_id id)
{
    struct thread *thread = &timeline->threads.items[id];

    if (!thread->track) {
        struct track track = {.kind = TRACK_THREAD, .process = thread->process, .thread = id};
        thread->track = timeline_add_track(timeline, track);
    }
    return thread->track;
}

track_id timeline_track(struct timeline *timeline, process_id process, track_id parent,
                        enum track_kind kind, const char *name)
{
    struct track track = {
        .kind = kind,
        .name = strtab_add(&timeline->strings, name),
        .process = process,
        .parent = parent,
    };
    uint64_t owner = (uint64_t)process << 32 | parent;
    track_id id = map_get(&timeline->track_ids, owner, track.name);

    if (!id) {
        id = timeline_add_track(timeline, track);
        map_put(&timeline->track_ids, owner, track.name, id);
    }
    return id;
}

struct counter *timeline_counter(struct timeline *timeline, track_id id, const char *name,
                                 const char *unit, enum counter_kind kind)
{
    struct track *track = &timeline->tracks.items[id];

    if (!track->counter) {
        struct counter counter = {
            .name = strtab_add(&timeline->strings, name),
            .kind = kind,
            .process = track->process,
            .thread = timeline_track_thread(timeline, id),
            .track = id,
        };
        counter.unit = strtab_add(&timeline->strings, unit);
        track->counter = (counter_id)timeline->counters.count;
        vec_push(&timeline->counters, counter);
    }
    return &timeline->counters.items[track->counter];
}

struct counter *timeline_owned_counter(struct timeline *timeline, process_id process,
                                       thread_id thread, const char *name, const char *unit,
                                       enum counter_kind kind)
{
    track_id parent = thread ? timeline_thread_track(timeline, thread) : 0;
    process_id owner = thread ? timeline->threads.items[thread].process : process;

    return timeline_counter(timeline, timeline_track(timeline, owner, parent, TRACK_COUNTER, name),
                            name, unit, kind);
}

const struct counter *timeline_find_counter(const struct timeline *timeline, process_id process,
                                            thread_id thread, const char *name)
{
    vec_foreach (counter, &timeline->counters) {
        if (counter->thread == thread && (thread || counter->process == process) &&
            !strcmp(strtab_get(&timeline->strings, counter->name), name))
            return counter;
    }
    return NULL;
}

size_t timeline_count_readings(const struct timeline *timeline)
{
    size_t count = 0;

    vec_foreach (counter, &timeline->counters)
        count += counter->values.count;
    return count;
}

enum core_kind timeline_core_kind(const struct timeline *timeline, size_t cpu)
{
    const char *kinds = strtab_get(&timeline->strings, timeline->core_kinds);
    int kind = cpu < strlen(kinds) ? kinds[cpu] : CORE_UNKNOWN;

    return kind == CORE_PERFORMANCE || kind == CORE_EFFICIENCY || kind == CORE_LOW_POWER
               ? (enum core_kind)kind
               : CORE_UNKNOWN;
}

slice_id timeline_add_slice(struct timeline *timeline, struct slice slice)
{
    slice.begin_ns = MAX(slice.begin_ns, 0);
    slice.end_ns = MAX(slice.end_ns, slice.begin_ns);
    slice.first_arg = (uint32_t)timeline->args.count;
    slice.arg_count = 0;
    vec_push(&timeline->slices, slice);
    return (slice_id)timeline->slices.count - 1;
}

void timeline_add_arg(struct timeline *timeline, const char *key, enum arg_type type,
                      uint64_t value)
{
    struct slice *slice = vec_last(&timeline->slices);

    if (slice->arg_count == UINT8_MAX)
        return;
    vec_push(&timeline->args, (struct arg){strtab_add(&timeline->strings, key), type, value});
    slice->arg_count++;
}

void timeline_add_text_arg(struct timeline *timeline, const char *key, const char *text)
{
    if (*text)
        timeline_add_arg(timeline, key, ARG_STRING, strtab_add(&timeline->strings, text));
}

slice_id timeline_add_frame(struct timeline *timeline, struct slice slice, struct frame frame)
{
    slice.name = strtab_printf(&timeline->strings, "Frame %" PRIu64, frame.number);
    slice.category = CATEGORY_FRAME;
    frame.slice = timeline_add_slice(timeline, slice);
    timeline_add_arg(timeline, "frame", ARG_UINT, frame.number);
    vec_push(&timeline->graphics.frames, frame);
    return frame.slice;
}

thread_id timeline_track_thread(const struct timeline *timeline, track_id track)
{
    while (track && timeline->tracks.items[track].kind != TRACK_THREAD)
        track = timeline->tracks.items[track].parent;
    return timeline->tracks.items[track].thread;
}

const struct arg *timeline_find_arg(const struct timeline *timeline, slice_id id, const char *key)
{
    const struct slice *slice = &timeline->slices.items[id];

    for (uint32_t i = 0; i < slice->arg_count; i++) {
        const struct arg *arg = &timeline->args.items[slice->first_arg + i];
        if (!strcmp(strtab_get(&timeline->strings, arg->key), key))
            return arg;
    }
    return NULL;
}

void timeline_add_edge(struct timeline *timeline, struct edge edge)
{
    if (edge.from && edge.to && edge.from != edge.to)
        vec_push(&timeline->edges, edge);
}

void timeline_add_omission(struct timeline *timeline, process_id process, int64_t begin_ns,
                           int64_t end_ns, enum omission why)
{
    static const char *const names[] = {
        [OMITTED_STOPPED] = "stopped",
        [OMITTED_NO_HITCH] = "no hitch",
        [OMITTED_SIZE_CAP] = "size cap reached",
        [OMITTED_UNREAD] = "not read",
    };
    struct slice slice = {
        .begin_ns = begin_ns,
        .end_ns = end_ns,
        .track = timeline_track(timeline, process, 0, TRACK_FLAT, "Not recorded"),
        .name = strtab_add(&timeline->strings, names[why]),
        .category = CATEGORY_OMITTED,
    };

    timeline_add_slice(timeline, slice);
    timeline->reached_cap |= why == OMITTED_SIZE_CAP;
}

void timeline_add_loss(struct timeline *timeline, process_id process, int64_t begin_ns,
                       int64_t end_ns, uint64_t count, const char *reason)
{
    struct slice slice = {
        .begin_ns = begin_ns,
        .end_ns = end_ns,
        .track = timeline_track(timeline, process, 0, TRACK_FLAT, "Lost events"),
        .name = strtab_add(&timeline->strings, reason),
        .category = CATEGORY_LOST,
    };

    timeline_add_slice(timeline, slice);
    if (count)
        timeline_add_arg(timeline, "events", ARG_UINT, count);
}
