#include "import/wine/vkd3d_work.h"

#include <string.h>

#include "import/wine/vkd3d_waits.h"
#include "util/alloc.h"
#include "util/time.h"

#define NO_HASH "0000000000000000 "
#define HASH_DIGITS 16
#define MOST_PSOS_SEARCHED 4096
/* Times are written as doubles, in microseconds. */
#define ROUNDING_NS 10

struct queue {
    struct gpu_queue tracks;
    const struct vkd3d_note *region, *callback, *batch; /* the latest of each */
};

struct work {
    struct timeline *timeline;
    process_id process;
    VEC(struct queue) queues;
    struct map queue_numbers; /* by submitting thread */
    track_id frames;
    const struct vkd3d_note *last_present;
    uint64_t frame_count;
};

static thread_id thread_of(const struct timeline *timeline, const struct vkd3d_note *note)
{
    return timeline_track_thread(timeline, timeline->slices.items[note->slice].track);
}

/* The slice is called "HASH KIND". vkd3d-proton's own pipelines have no hash. */
static string_id pso_name(struct timeline *timeline, const struct vkd3d_note *note)
{
    const char *name = strtab_get(&timeline->strings, timeline->slices.items[note->slice].name);

    return strncmp(name, NO_HASH, strlen(NO_HASH))
               ? strtab_printf(&timeline->strings, "PSO %.*s", HASH_DIGITS, name)
               : strtab_printf(&timeline->strings, "vkd3d-proton's %s", name + strlen(NO_HASH));
}

static void name_compiles(struct timeline *timeline, const vkd3d_note_list *notes)
{
    VEC(const struct vkd3d_note *) psos = {0};
    size_t after;

    vec_foreach (note, notes) {
        if (note->kind == VKD3D_PSO)
            vec_push(&psos, note);
    }
    vec_foreach (compile, &timeline->compiles) {
        int64_t middle_ns = compile->begin_ns / 2 + compile->end_ns / 2;

        /* Other threads can have begun many since. */
        vec_partition(after, &psos, pso, (*pso)->begin_ns <= middle_ns);
        for (size_t i = after; i-- > after - MIN(after, MOST_PSOS_SEARCHED);) {
            if (thread_of(timeline, psos.items[i]) != compile->thread)
                continue;
            if (psos.items[i]->end_ns >= middle_ns)
                compile->name =
                    strtab_printf(&timeline->strings, "%s: %s",
                                  strtab_get(&timeline->strings, pso_name(timeline, psos.items[i])),
                                  strtab_get(&timeline->strings, compile->name));
            break;
        }
    }
    vec_finish(&psos);
}

static void add_frame(struct work *work, const struct vkd3d_note *present)
{
    struct timeline *timeline = work->timeline;
    const struct vkd3d_note *last = work->last_present;
    bool follows = last && last->end_ns <= present->end_ns;

    if (!work->frames)
        work->frames = timeline_track(timeline, work->process, 0, TRACK_FLAT, "Frames");
    timeline_add_frame(timeline,
                       (struct slice){follows ? last->end_ns : present->begin_ns, present->end_ns,
                                      work->frames, .flags = follows ? 0 : SLICE_INFERRED},
                       (struct frame){.present = present->slice,
                                      .thread = thread_of(timeline, present),
                                      .number = work->frame_count++,
                                      .follows = follows});
    if (follows)
        counter_add(timeline_counter(
                        timeline,
                        timeline_track(timeline, work->process, 0, TRACK_COUNTER, "Frame time, ms"),
                        "frame time", "ms", COUNTER_LEVEL),
                    last->end_ns, (double)(present->end_ns - last->end_ns) / NS_PER_MS);
    work->last_present = present;
}

static struct queue *queue_of(struct work *work, const struct vkd3d_note *note)
{
    thread_id thread = thread_of(work->timeline, note);

    if (!map_get(&work->queue_numbers, thread, 0)) {
        vec_push(&work->queues, (struct queue){.tracks.process = work->process});
        map_put(&work->queue_numbers, thread, 0, (uint32_t)work->queues.count);
    }
    return &work->queues.items[map_get(&work->queue_numbers, thread, 0) - 1];
}

static void add_queue_track(struct work *work, struct queue *queue)
{
    struct timeline *timeline = work->timeline;
    track_id group = timeline_track(timeline, work->process, 0, TRACK_GROUP, "GPU");
    char *name = xasprintf("D3D12 queue %zu", timeline->graphics.queues.count);

    queue->tracks.batches = timeline_track(timeline, work->process, group, TRACK_FLAT, name);
    vec_push(&timeline->graphics.queues, queue->tracks);
    free(name);
}

static void add_batch(struct work *work, struct vkd3d_note *note)
{
    struct timeline *timeline = work->timeline;
    struct queue *queue = queue_of(work, note);
    bool is_work = note->kind == VKD3D_SUBMIT || note->kind == VKD3D_BLIT;

    if (!queue->tracks.batches)
        add_queue_track(work, queue);
    note->batch = timeline_add_slice(
        timeline,
        (struct slice){note->begin_ns, note->end_ns, queue->tracks.batches,
                       strtab_add(&timeline->strings,
                                  note->kind == VKD3D_BLIT ? "swapchain blit" : UNNAMED_BATCH),
                       .category = is_work ? CATEGORY_GPU : CATEGORY_GPU_SYNC,
                       .flags = SLICE_INFERRED});
    /* One that was submitted while the queue was busy is written as if it began when that ended. */
    if (queue->region && (!queue->batch || note->begin_ns > queue->batch->end_ns + ROUNDING_NS))
        timeline_add_edge(timeline,
                          (struct edge){queue->region->slice, note->batch, .kind = EDGE_SUBMIT});
    /* The callback may have had to wait for the frame to be drawn. */
    if (note->kind == VKD3D_BLIT && queue->batch && queue->callback &&
        queue->batch->end_ns > queue->callback->begin_ns &&
        queue->batch->end_ns <= queue->callback->end_ns)
        timeline_add_edge(timeline, (struct edge){queue->batch->batch, queue->callback->slice,
                                                  EDGE_RELEASE, .inferred = true});
    queue->batch = note;
}

static void add_note(struct work *work, struct vkd3d_note *note)
{
    struct timeline *timeline = work->timeline;
    struct slice *slice = &timeline->slices.items[note->slice];

    switch (note->kind) {
    case VKD3D_PRESENT:
        slice->role = ROLE_SWAPCHAIN;
        add_frame(work, note);
        break;
    case VKD3D_LATENCY_SLEEP:
        slice->role = ROLE_SWAPCHAIN;
        break;
    case VKD3D_PSO:
        slice->role = ROLE_COMPILE;
        vec_push(&timeline->compiles,
                 (struct compile){note->begin_ns, note->end_ns, thread_of(timeline, note),
                                  note->slice, pso_name(timeline, note)});
        break;
    case VKD3D_CALLBACK:
        slice->role = ROLE_SWAPCHAIN;
        queue_of(work, note)->callback = note;
        /* fall through */
    case VKD3D_REGION:
        queue_of(work, note)->region = note;
        break;
    case VKD3D_SUBMIT:
    case VKD3D_BLIT:
    case VKD3D_SIGNAL:
    case VKD3D_WAIT:
        add_batch(work, note);
        break;
    default:
        break;
    }
}

static bool has_layer(const struct timeline *timeline, process_id process)
{
    vec_foreach (queue, &timeline->graphics.queues) {
        if (queue->process == process)
            return true;
    }
    vec_foreach (frame, &timeline->graphics.frames) {
        if (frame->present && timeline->threads.items[frame->thread].process == process)
            return true;
    }
    return false;
}

void vkd3d_work_add(struct timeline *timeline, vkd3d_note_list *notes, process_id process)
{
    struct work work = {.timeline = timeline, .process = process};

    if (has_layer(timeline, process)) {
        name_compiles(timeline, notes);
        return;
    }
    vec_foreach (note, notes) {
        if (process && thread_of(timeline, note))
            add_note(&work, note);
    }
    vkd3d_waits_add(timeline, notes, process);
    vec_finish(&work.queues);
    map_finish(&work.queue_numbers);
}
