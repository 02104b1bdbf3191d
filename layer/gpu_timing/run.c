#include "gpu_timing/run.h"

#include <string.h>
#include <sys/param.h>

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

static void count_latest(struct runs *runs)
{
    static const struct {
        enum sb_amount commands, size;
    } amounts[] = {
        [SB_RUN_DRAWS] = {SB_DRAWS, SB_VERTICES},
        [SB_RUN_DISPATCHES] = {SB_DISPATCHES, SB_WORKGROUPS},
        [SB_RUN_RAYS] = {SB_RAY_COMMANDS, SB_RAYS},
    };
    struct command_count latest;

    if (!runs->uncounted.commands || !runs->uncounted_kind)
        return;
    latest = (struct command_count){.kind = runs->uncounted_kind, .work = runs->uncounted};
    if (runs->label_count)
        latest.label = runs->labels[MIN(runs->label_count, BUDGET_DEPTHS) - 1];
    else
        latest.pipeline = runs->pipeline;
    runs->work.amounts[amounts[latest.kind].commands] += latest.work.commands;
    runs->work.amounts[amounts[latest.kind].size] += latest.work.size;
    command_counts_add(&runs->counts, &latest);
    runs->uncounted = (struct sb_count){0};
}

static void mark_count(struct device *device, struct command_buffer *buffer,
                       const struct command_count *count)
{
    const struct {
        struct sb_count work;
        struct short_label label;
    } text = {count->work, count->label};

    mark_add_sized(device, buffer, run_mark(SB_MARK_COUNT, count->kind, count->pipeline), &text,
                   sizeof(text.work) + strlen(text.label.text), false);
}

static void mark_counts(struct device *device, struct command_buffer *buffer)
{
    struct command_counts *counts = &buffer->runs.counts;

    count_latest(&buffer->runs);
    for (uint32_t i = 0; i < counts->count; i++)
        mark_count(device, buffer, &counts->largest[i]);
    if (counts->rest.work.commands)
        mark_count(device, buffer, &counts->rest);
    command_counts_clear(counts);
}

void runs_break(struct device *device, struct command_buffer *buffer)
{
    struct runs *runs = &buffer->runs;

    if (runs->is_open && !runs->ends_with_pass)
        region_mark_run(device, buffer, end_mark(runs));
    runs->is_open = runs->is_mixed = runs->ends_with_pass = false;
    runs->is_afforded = runs->is_alone = false;
    runs->kind = 0;
}

static void split(struct device *device, struct command_buffer *buffer, bool is_afforded)
{
    struct runs *runs = &buffer->runs;

    if (is_afforded || runs->is_afforded)
        runs->is_mixed = !region_try_mark_run(device, buffer, end_mark(runs));
    else if (!runs->is_mixed)
        runs->is_mixed = (buffer->in_pass && runs->splits++ >= MAX_SPLITS_IN_PASS) ||
                         !region_split_run(device, buffer, end_mark(runs));
}

static bool begin(struct device *device, struct command_buffer *buffer, bool is_afforded)
{
    if (is_afforded)
        return region_try_mark_run(device, buffer, (struct sb_mark){.kind = SB_MARK_BEGIN_RUN});
    if (buffer->regions.depth)
        return false;
    if (buffer->in_pass)
        return buffer->runs.may_begin && region_begin_draws(device, buffer);
    return region_begin_run(device, buffer);
}

static void time_change(struct device *device, struct command_buffer *buffer, enum sb_run_kind kind,
                        uint64_t pipeline)
{
    struct device_timing *timing = device->timing;
    struct runs *runs = &buffer->runs;
    bool is_afforded = habits_note(&timing->habits, timing->budget.frame_count, pipeline + kind,
                                   pipeline ? runs->pushed : 0) &&
                       region_afford_run(device, buffer);

    if (runs->is_open && kind == runs->kind && !runs->is_alone) {
        split(device, buffer, is_afforded);
    } else if (!runs->ends_with_pass && (kind != runs->kind || runs->is_alone || is_afforded)) {
        runs_break(device, buffer);
        runs->is_open = begin(device, buffer, is_afforded);
        runs->is_alone = is_afforded;
        runs->may_begin &= is_afforded;
        if (!runs->is_open && !buffer->in_pass && !runs->uncounted_kind && !buffer->has_passes)
            regions_settle_batch_timestamp(device, buffer);
    }
    runs->is_afforded = is_afforded;
}

void runs_change(struct device *device, struct command_buffer *buffer, enum sb_run_kind kind,
                 uint64_t pipeline)
{
    struct runs *runs = &buffer->runs;

    if (!device->instance->settings.render_passes)
        return;
    if (buffer->in_pass == (kind == SB_RUN_DRAWS))
        time_change(device, buffer, kind, pipeline);
    else
        runs_break(device, buffer);
    count_latest(runs);
    runs->uncounted_kind = runs->kind = kind;
    runs->pipeline = pipeline;
    if (is_first_use(device, pipeline))
        mark_add(device, buffer, run_mark(SB_MARK_FIRST_USE, kind, pipeline), NULL, false);
}

/* Counts are marked where a region that is shown begins or ends, so each lies in one. */
void runs_begin_label(struct device *device, struct command_buffer *buffer, const char *text)
{
    struct runs *runs = &buffer->runs;
    bool is_admitted = region_admit_label(device, buffer);

    count_latest(runs);
    if (is_admitted)
        mark_counts(device, buffer);
    region_begin_label(device, buffer, text, is_admitted);
    if (runs->label_count < BUDGET_DEPTHS)
        strncpy(runs->labels[runs->label_count].text, text ? text : "",
                sizeof(runs->labels->text) - 1);
    runs->label_count++;
}

void runs_end_label(struct device *device, struct command_buffer *buffer)
{
    struct runs *runs = &buffer->runs;

    count_latest(runs);
    if (!buffer->regions.open_left_out)
        mark_counts(device, buffer);
    region_end_label(device, buffer);
    runs->label_count -= runs->label_count > 0;
}

void runs_before_pass(struct device *device, struct command_buffer *buffer)
{
    runs_break(device, buffer);
    mark_counts(device, buffer);
    buffer->runs.may_begin = false;
    buffer->runs.splits = 0;
}

void runs_begin_pass(struct command_buffer *buffer)
{
    buffer->runs.is_open = buffer->runs.ends_with_pass = !buffer->regions.depth;
}

void runs_begin_part(struct command_buffer *buffer)
{
    buffer->runs.may_begin = true;
}

/* The next subpass may take only secondaries, and no timestamp may follow a suspended part. */
void runs_end_subpass(struct device *device, struct command_buffer *buffer)
{
    if (buffer && !buffer->runs.ends_with_pass)
        runs_break(device, buffer);
}

void runs_end_pass(struct device *device, struct command_buffer *buffer)
{
    mark_counts(device, buffer);
    if (buffer->runs.is_open && buffer->runs.kind && !buffer->runs.is_mixed)
        mark_add(device, buffer, end_mark(&buffer->runs), NULL, false);
    runs_break(device, buffer);
}

void runs_end_buffer(struct device *device, struct command_buffer *buffer)
{
    const struct sb_work *work = &buffer->runs.work;

    runs_break(device, buffer);
    mark_counts(device, buffer);
    if (device->instance->settings.render_passes &&
        memcmp(work, &(struct sb_work){0}, sizeof(*work)) != 0)
        mark_add_sized(device, buffer, (struct sb_mark){.kind = SB_MARK_WORK}, work, sizeof(*work),
                       false);
}
