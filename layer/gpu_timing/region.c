#include "gpu_timing/region.h"

#include "common/clock.h"
#include "gpu_timing/mark.h"

/* A secondary is recorded before its place is known, so it is taken to lie where the last did. */
void regions_begin_buffer(struct device *device, struct command_buffer *buffer)
{
    buffer->regions =
        (struct regions){.depth = buffer->secondary ? device->timing->secondary_depth : 0};
    buffer->probe = (struct budget_probe){0};
}

void regions_absorb(struct device *device, struct command_buffer *buffer,
                    const struct command_buffer *secondary)
{
    if (device->timing->secondary_depth != buffer->regions.depth)
        device->timing->secondary_depth = buffer->regions.depth;
    buffer->regions.cost_ns += secondary->regions.cost_ns;
}

static enum budget_scope scope_of(const struct command_buffer *buffer)
{
    return buffer->in_pass ? BUDGET_INSIDE_PASS : BUDGET_OUTSIDE_PASS;
}

/* A query of a whole buffer's performance must be its first and its last command
 * (VUID-vkCmdBeginQuery-queryPool-03224). A tiler repeats a timestamp for each tile, or splits the
 * pass at it, and allows none in per-tile mode (VUID-vkCmdWriteTimestamp-None-10640). */
static enum sb_left_out find_obstacle(const struct device *device,
                                      const struct command_buffer *buffer)
{
    if (device->has_performance_queries)
        return SB_LEFT_OUT_PERFORMANCE_QUERY;
    return device->is_tiler && buffer->in_pass ? SB_LEFT_OUT_TILER : 0;
}

static bool may_time(const struct device *device, const struct command_buffer *buffer)
{
    return buffer->timed && marks_allow_timestamp(buffer) && !find_obstacle(device, buffer);
}

static void add_bare_timestamp(struct device *device, struct command_buffer *buffer)
{
    mark_add(device, buffer, (struct sb_mark){.kind = SB_MARK_PROBE}, NULL, true);
}

/* lavapipe leaves a timestamp to its rasterizer, which takes it after the next flush, and so maybe
 * after the work that follows. Another timestamp flushes. A barrier also waits for the rasterizer,
 * which matters outside passes, where the work runs on another thread. */
static void settle_timestamps(struct device *device, struct command_buffer *buffer)
{
    if (device->is_lavapipe && buffer->in_pass)
        add_bare_timestamp(device, buffer);
    else if (device->is_lavapipe)
        device->vk.CmdPipelineBarrier(buffer->handle, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                                      VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, NULL, 0, NULL, 0,
                                      NULL);
}

/* lavapipe skips the barriers with which a buffer begins. */
void regions_settle_batch_timestamp(struct device *device, struct command_buffer *buffer)
{
    if (device->is_lavapipe && !buffer->runs.bound[SB_RUN_DISPATCHES] && may_time(device, buffer))
        add_bare_timestamp(device, buffer);
    settle_timestamps(device, buffer);
}

static void probe(struct device *device, struct command_buffer *buffer)
{
    enum budget_scope scope = scope_of(buffer);
    uint32_t first = command_buffer_timed_marks(buffer);

    if (buffer->regions.has_asked[scope] || !may_time(device, buffer) || buffer->probe.second)
        return;
    buffer->regions.has_asked[scope] = true;
    if (!budget_wants_probe(&device->timing->budget, scope, now_ns()))
        return;
    for (int i = 0; i < 2; i++)
        add_bare_timestamp(device, buffer);
    if (command_buffer_timed_marks(buffer) == first + 2)
        buffer->probe = (struct budget_probe){first + 1, scope};
    settle_timestamps(device, buffer);
}

/* The buffer's last mark, if that stands for regions that were left out. */
static struct sb_left_out_mark *last_left_out(const struct command_buffer *buffer)
{
    if (!buffer->marks.size || buffer->regions.left_out_end != buffer->marks.size)
        return NULL;
    return (struct sb_left_out_mark *)((char *)buffer->marks.bytes + buffer->marks.size) - 1;
}

static void count_left_out(struct command_buffer *buffer, enum sb_left_out reason, bool stays_open)
{
    struct sb_left_out_mark *mark = last_left_out(buffer);

    if (!mark || mark->reason != reason) {
        if (!array_reserve(&buffer->marks, sizeof(*mark)))
            return;
        array_put(&buffer->marks,
                  &(struct sb_left_out_mark){.kind = SB_MARK_LEFT_OUT, .reason = reason},
                  sizeof(*mark));
        buffer->regions.left_out_end = buffer->marks.size;
        mark = last_left_out(buffer);
    }
    mark->count++;
    mark->open += stays_open;
}

/* In timestamps. To wait for lavapipe's rasterizer costs as much again as to wake it. */
static uint32_t run_mark_cost(const struct device *device, const struct command_buffer *buffer)
{
    return device->is_lavapipe && !buffer->in_pass ? 2 : 1;
}

/* Returns false if the region is left out. */
static bool admit(struct device *device, struct command_buffer *buffer, enum sb_mark_kind kind)
{
    struct regions *regions = &buffer->regions;
    enum sb_left_out reason =
        regions->open_left_out ? regions->reason : find_obstacle(device, buffer);

    if (!reason && buffer->timed) {
        uint32_t count = kind == SB_MARK_INSERT_LABEL ? 1
                         : kind == SB_MARK_BEGIN_RUN  ? 2 * run_mark_cost(device, buffer)
                                                      : 2;
        int64_t cost_ns = budget_take(&device->timing->budget, &buffer->account, regions->depth,
                                      scope_of(buffer), count);
        regions->cost_ns += cost_ns;
        reason = cost_ns ? 0 : SB_LEFT_OUT_BUDGET;
    }
    if (reason) {
        regions->reason = reason;
        count_left_out(buffer, reason, kind == SB_MARK_BEGIN_LABEL);
    }
    return !reason;
}

bool region_begin_pass(struct device *device, struct command_buffer *buffer, struct sb_mark mark,
                       const char *formats)
{
    buffer->regions.pass_left_out = !admit(device, buffer, SB_MARK_BEGIN_PASS);
    return !buffer->regions.pass_left_out && mark_add(device, buffer, mark, formats, true);
}

bool region_mark_run(struct device *device, struct command_buffer *buffer, struct sb_mark mark)
{
    if (!mark_add(device, buffer, mark, NULL, true))
        return false;
    settle_timestamps(device, buffer);
    return true;
}

bool region_try_mark_run(struct device *device, struct command_buffer *buffer, struct sb_mark mark)
{
    size_t size = buffer->marks.size;

    if (region_mark_run(device, buffer, mark))
        return true;
    buffer->marks.size = size;
    return false;
}

bool region_begin_run(struct device *device, struct command_buffer *buffer)
{
    if (!buffer->timed || !marks_allow_timestamp(buffer))
        return false;
    probe(device, buffer);
    return admit(device, buffer, SB_MARK_BEGIN_RUN) &&
           region_mark_run(device, buffer, (struct sb_mark){.kind = SB_MARK_BEGIN_RUN});
}

/* `mark_count` is how many marks it pays for. */
static bool mark_inner_run(struct device *device, struct command_buffer *buffer,
                           struct sb_mark mark, uint32_t mark_count)
{
    if (!may_time(device, buffer))
        return false;

    int64_t cost_ns =
        budget_take(&device->timing->budget, &buffer->account, buffer->regions.depth + 1,
                    scope_of(buffer), mark_count * run_mark_cost(device, buffer));
    bool is_timed = cost_ns && region_try_mark_run(device, buffer, mark);

    buffer->regions.cost_ns += is_timed ? cost_ns : 0;
    /* Also if it was too dear, or a cost that is too high would never be corrected. */
    probe(device, buffer);
    return is_timed;
}

bool region_afford_run(struct device *device, struct command_buffer *buffer)
{
    return !buffer->regions.depth && may_time(device, buffer) &&
           budget_take_saved(&device->timing->budget, &buffer->account, scope_of(buffer),
                             2 * run_mark_cost(device, buffer));
}

bool region_begin_draws(struct device *device, struct command_buffer *buffer)
{
    return mark_inner_run(device, buffer, (struct sb_mark){.kind = SB_MARK_BEGIN_RUN}, 2);
}

bool region_split_run(struct device *device, struct command_buffer *buffer, struct sb_mark end)
{
    return mark_inner_run(device, buffer, end, 1);
}

void region_end_pass(struct device *device, struct command_buffer *buffer)
{
    if (!buffer->regions.pass_left_out && !find_obstacle(device, buffer))
        mark_add(device, buffer, (struct sb_mark){.kind = SB_MARK_END_PASS}, NULL, true);
    buffer->regions.pass_left_out = false;
    probe(device, buffer);
}

static void add_label(struct device *device, struct command_buffer *buffer, enum sb_mark_kind kind,
                      const char *text, bool is_timed)
{
    mark_add(device, buffer, (struct sb_mark){.kind = (uint8_t)kind}, text,
             is_timed && may_time(device, buffer));
}

bool region_admit_label(struct device *device, struct command_buffer *buffer)
{
    return admit(device, buffer, SB_MARK_BEGIN_LABEL);
}

void region_begin_label(struct device *device, struct command_buffer *buffer, const char *text,
                        bool is_admitted)
{
    if (is_admitted)
        add_label(device, buffer, SB_MARK_BEGIN_LABEL, text, true);
    else
        buffer->regions.open_left_out++;
    buffer->regions.depth++;
}

void region_end_label(struct device *device, struct command_buffer *buffer)
{
    struct regions *regions = &buffer->regions;
    struct sb_left_out_mark *left_out = last_left_out(buffer);

    if (regions->open_left_out && left_out && left_out->open)
        left_out->open--;
    else
        add_label(device, buffer, SB_MARK_END_LABEL, NULL, !regions->open_left_out);
    /* The label may have begun in an earlier buffer. */
    regions->open_left_out -= regions->open_left_out > 0;
    regions->depth -= regions->depth > 0;
    probe(device, buffer);
    /* The region may have held work that is not hooked, and a later timestamp would leave it out.
     */
    buffer->waiting_marks = buffer->marks.size;
}

void region_insert_label(struct device *device, struct command_buffer *buffer, const char *text)
{
    if (admit(device, buffer, SB_MARK_INSERT_LABEL))
        add_label(device, buffer, SB_MARK_INSERT_LABEL, text, true);
    probe(device, buffer);
}
