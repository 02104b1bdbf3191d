#include "gpu_timing/run.h"

#include <string.h>

#include "dispatch/instance.h"
#include "gpu_timing/mark.h"
#include "gpu_timing/region.h"

/* A scene has hundreds of pipelines. Timing some of them would spend the budget and tell little. */
#define MAX_SPLITS_IN_PASS 15

/* A newer pipeline may take the place, and then the older one's first use goes unmarked. */
static _Atomic uint64_t *unused_place(struct device *device, uint64_t pipeline)
{
    return &device->timing
                ->unused_pipelines[pipeline * 0x9e3779b97f4a7c15ull >> (64 - UNUSED_PIPELINE_BITS)];
}

void runs_note_pipeline(struct device *device, uint64_t pipeline)
{
    if (pipeline)
        *unused_place(device, pipeline) = pipeline;
}

static bool is_first_use(struct device *device, uint64_t pipeline)
{
    _Atomic uint64_t *place = unused_place(device, pipeline);

    return pipeline && *place == pipeline && atomic_compare_exchange_strong(place, &pipeline, 0);
}

static struct sb_mark run_mark(enum sb_mark_kind kind, enum sb_run_kind run, uint64_t pipeline)
{
    struct sb_mark mark;

    memcpy(&mark, &(struct sb_run_mark){.kind = (uint8_t)kind, .run = run, .pipeline = pipeline},
           sizeof(mark));
    return mark;
}

static struct sb_mark end_mark(const struct runs *runs)
{
    return run_mark(SB_MARK_END_RUN, runs->kind, runs->is_mixed ? 0 : runs->pipeline);
}

void runs_break(struct device *device, struct command_buffer *buffer)
{
    struct runs *runs = &buffer->runs;

    if (runs->is_open && !buffer->in_pass)
        region_mark_run(device, buffer, end_mark(runs));
    runs->is_open = runs->is_mixed = false;
    runs->kind = 0;
}

static void split(struct device *device, struct command_buffer *buffer)
{
    struct runs *runs = &buffer->runs;

    if (runs->is_open && !runs->is_mixed)
        runs->is_mixed = (buffer->in_pass && runs->splits++ == MAX_SPLITS_IN_PASS) ||
                         !region_split_run(device, buffer, end_mark(runs));
}

void runs_change(struct device *device, struct command_buffer *buffer, enum sb_run_kind kind,
                 uint64_t pipeline)
{
    struct runs *runs = &buffer->runs;

    if (!device->instance->settings.render_passes)
        return;
    if (kind == runs->kind) {
        split(device, buffer);
    } else if (!buffer->in_pass) {
        runs_break(device, buffer);
        runs->is_open =
            !buffer->regions.depth && kind != SB_RUN_DRAWS && region_begin_run(device, buffer);
    } else if (kind != SB_RUN_DRAWS) {
        runs_break(device, buffer);
    }
    runs->kind = kind;
    runs->pipeline = pipeline;
    if (is_first_use(device, pipeline))
        mark_add(device, buffer, run_mark(SB_MARK_FIRST_USE, kind, pipeline), NULL, false);
}

void runs_begin_pass(struct command_buffer *buffer)
{
    buffer->runs.is_open = !buffer->regions.depth;
    buffer->runs.splits = 0;
}

void runs_end_pass(struct device *device, struct command_buffer *buffer)
{
    if (buffer->runs.is_open && buffer->runs.kind && !buffer->runs.is_mixed)
        mark_add(device, buffer, end_mark(&buffer->runs), NULL, false);
    runs_break(device, buffer);
}

void runs_end_buffer(struct device *device, struct command_buffer *buffer)
{
    const struct sb_work *work = &buffer->runs.work;

    runs_break(device, buffer);
    if (device->instance->settings.render_passes &&
        memcmp(work, &(struct sb_work){0}, sizeof(*work)) != 0)
        mark_add_sized(device, buffer, (struct sb_mark){.kind = SB_MARK_WORK}, work, sizeof(*work),
                       false);
}
