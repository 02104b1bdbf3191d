#include "analysis/frames/scenes.h"

#include <string.h>

#include "util/time.h"

/* That of the first frame to end after that time. There is a spare one after the last. */
static struct scene *scene_at(struct scene *scenes, const struct series *series, int64_t time_ns)
{
    size_t index;

    vec_partition(index, &series->all, row, row->end_ns <= time_ns);
    return &scenes[index];
}

static float amount_of(const struct lookup *lookup, slice_id batch, const char *key)
{
    const struct arg *arg = timeline_find_arg(lookup->timeline, batch, key);

    return arg ? (float)arg->value : 0;
}

static void add_batch(struct scene *scene, const struct lookup *lookup, slice_id batch)
{
    const struct slice *slice = lookup_slice(lookup, batch);

    scene->draws += amount_of(lookup, batch, "draws") + amount_of(lookup, batch, "dispatches");
    scene->vertices += amount_of(lookup, batch, "vertices");
    scene->texels_uploaded += amount_of(lookup, batch, "texels_uploaded");
    if (slice->category == CATEGORY_GPU)
        scene->gpu_ms += (float)((double)(slice->end_ns - slice->begin_ns) / NS_PER_MS);
    else if (slice->category != CATEGORY_GPU_SYNC)
        scene->is_unknown = true;
}

static float running_ms(const struct lookup *lookup, const struct frame_row *row)
{
    struct thread_state_range states = schedule_states(
        &lookup->timeline->schedule, row->frame->thread, row->begin_ns, row->end_ns);
    int64_t ns = 0;

    for (const struct thread_state *state = states.items; states.count--; state++) {
        if (state->kind == THREAD_RUNNING)
            ns += MIN(state->end_ns, row->end_ns) - MAX(state->begin_ns, row->begin_ns);
    }
    return (float)((double)ns / NS_PER_MS);
}

struct scene *scenes_measure(const struct series *series, const struct lookup *lookup)
{
    struct scene *scenes = xcalloc(series->all.count + 1, sizeof(*scenes));

    vec_foreach (queue, &lookup->timeline->graphics.queues) {
        struct slice_range batches = slice_index_range(&lookup->gpu, queue->batches, 0, INT64_MAX);

        for (size_t i = 0; queue->process == series->process && i < batches.count; i++) {
            slice_id batch = batches.items[i].slice;
            add_batch(scene_at(scenes, series, lookup_submitted_ns(lookup, batch)), lookup, batch);
        }
    }
    vec_foreach (call, &lookup->calls) {
        const struct slice *slice = lookup_slice(lookup, call->slice);
        if (lookup_process_of(lookup, call->key) == series->process &&
            (slice->role == ROLE_COMPILE ||
             !strcmp(lookup_text(lookup, slice->name), "vkAllocateMemory")))
            scene_at(scenes, series, slice->begin_ns)->creates = true;
    }
    vec_foreach (row, &series->all) {
        struct scene *scene = &scenes[row - series->all.items];

        scene->ms = frame_is_timed(row) ? row->ms[MEASURE_FRAME] : 0;
        scene->cpu_ms = scene->draws > 0 ? 0 : running_ms(lookup, row);
        scene->is_unknown |= lookup_has_loss(lookup, series->process, row->begin_ns, row->end_ns) ||
                             (row != series->all.items && !frame_is_timed(row));
    }
    return scenes;
}
