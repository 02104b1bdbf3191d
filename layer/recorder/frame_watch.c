#include "recorder/frame_watch.h"

#include <sys/param.h>

#include "common/clock.h"
#include "common/hitch_rule.h"

/* The report needs ordinary frames on both sides, to compare a hitch with. */
#define KEEP_BEFORE_NS NS_PER_S
#define KEEP_AFTER_NS (500 * NS_PER_MS)
/* How long a hitch waits to be told from the start of a slowdown. A crash in that time loses it. */
#define HITCH_WAIT_FRAMES 4
#define HITCH_WAIT_NS (80 * NS_PER_MS)
#define FREEZE_NS NS_PER_S
#define ASSUMED_REFRESH_NS (NS_PER_S / 60)
/* A window that is minimized for an hour looks like a freeze too. */
#define KEEP_OF_FREEZE_NS (10 * NS_PER_S)

static struct frame_source *find_source(struct frame_watch *watch, uint64_t key, int64_t time_ns)
{
    struct frame_source *found = watch->sources;

    for (size_t i = 1; found->key != key && i < FRAME_WATCH_SOURCES; i++) {
        if (watch->sources[i].key == key || watch->sources[i].used_ns < found->used_ns)
            found = &watch->sources[i];
    }
    if (found->key != key)
        *found = (struct frame_source){.key = key};
    found->used_ns = time_ns;
    return found;
}

static double to_ms(int64_t ns)
{
    return (double)ns / (double)NS_PER_MS;
}

/* The report's rule, but with only the frames before. The first few have nothing to go by. */
static bool stands_out(const struct frame_history *history, int64_t length_ns)
{
    if (history->count < HITCH_USUAL_REACH)
        return true;

    double usual_ms = to_ms(frame_history_quartiles(history, 2 * HITCH_USUAL_REACH + 1).median_ns);
    double extra_ms = to_ms(length_ns) - usual_ms;
    if (!hitch_is_long_enough(extra_ms, usual_ms))
        return false;

    struct quartiles all = frame_history_quartiles(history, FRAME_HISTORY_SIZE);
    return hitch_exceeds_noise(extra_ms, usual_ms, to_ms(all.low_ns - all.median_ns),
                               to_ms(all.high_ns - all.median_ns));
}

/* A capture is written in order, so keeping a hitch gives up all that came before its margin. The
 * wider margin of a slowdown that has just begun must therefore be asked for now. */
static void keep_hitch(struct gate *gate, struct frame_source *source)
{
    struct gate_span hitch = source->hitch;
    int64_t rise_ns =
        level_watch_suspect(&source->level, &source->history, source->frames_since_hitch + 1);
    int64_t before_rise_ns = MAX(rise_ns - LEVEL_MARGIN_NS, source->level.first_ns);

    gate_keep_hitch(gate, MIN(hitch.begin_ns - KEEP_BEFORE_NS, before_rise_ns),
                    hitch.end_ns + KEEP_AFTER_NS);
    source->hitch = (struct gate_span){0};
    source->kept_until_ns = hitch.end_ns;
}

static void add_hitch(struct frame_source *source, int64_t begin_ns, int64_t end_ns)
{
    if (!source->hitch.end_ns) {
        source->hitch.begin_ns = begin_ns;
        source->frames_since_hitch = 0;
    }
    source->hitch.end_ns = MAX(source->hitch.end_ns, end_ns);
}

static void judge_frame(struct gate *gate, struct frame_source *source, int64_t end_ns)
{
    int64_t length_ns = end_ns - source->begin_ns;
    bool is_hitch = stands_out(&source->history, length_ns);

    frame_history_add(&source->history, length_ns);
    level_watch_add(&source->level, &source->history, gate, source->begin_ns, end_ns);
    source->frames_since_hitch++;
    if (is_hitch)
        add_hitch(source, source->begin_ns, end_ns);
    if (source->hitch.end_ns &&
        (source->frames_since_hitch >= HITCH_WAIT_FRAMES || length_ns >= FREEZE_NS))
        keep_hitch(gate, source);
}

static void end_frame(struct frame_watch *watch, struct gate *gate, struct frame_source *source,
                      int64_t end_ns)
{
    if (!watch->hitch_ns)
        judge_frame(gate, source, end_ns);
    else if (end_ns - source->begin_ns > watch->hitch_ns)
        gate_keep_hitch(gate, source->begin_ns - KEEP_BEFORE_NS, end_ns + KEEP_AFTER_NS);
    if (end_ns > watch->last_frame_ns)
        watch->last_frame_ns = end_ns;
}

static void add_present(struct frame_watch *watch, struct gate *gate,
                        const struct sb_record *record)
{
    const struct sb_call *call = (const struct sb_call *)(record + 1);
    const void *end = (const char *)record + record->size;

    for (const struct sb_operand *operand = (const void *)(call + 1); operand != end; operand++) {
        if (operand->role != SB_OP_FRAME)
            continue;

        struct frame_source *source = find_source(watch, operand->handle, call->end_ns);
        /* The first frame after a resize follows the last of the old swapchain. */
        if (!source->begin_ns || !operand->value)
            source->begin_ns = watch->last_frame_ns ? watch->last_frame_ns : call->begin_ns;
        end_frame(watch, gate, source, call->end_ns);
        source->begin_ns = call->end_ns;
    }
}

/* A frame may stay on the display for long, though the presents are even. One refresh more than
 * frames take is only judder. */
static void add_display(struct frame_watch *watch, struct gate *gate,
                        const struct sb_display *report)
{
    struct frame_source *source = find_source(watch, report->swapchain, report->time_ns);
    int64_t age_ns = (int64_t)(report->clock_ns - report->displayed_ns);
    int64_t begin_ns = source->displayed_ns;

    if (report->flags & SB_DISPLAY_DISCARDED || age_ns < -FREEZE_NS || age_ns > KEEP_OF_FREEZE_NS ||
        report->time_ns - age_ns <= begin_ns)
        return;

    int64_t end_ns = source->displayed_ns = report->time_ns - age_ns;
    int64_t refresh_ns = report->refresh_ns ? report->refresh_ns : ASSUMED_REFRESH_NS;
    int64_t length_ns = end_ns - begin_ns - refresh_ns;

    if (!begin_ns || begin_ns < source->kept_until_ns || length_ns < refresh_ns / 2)
        return;
    if (watch->hitch_ns && length_ns > watch->hitch_ns)
        gate_keep_hitch(gate, begin_ns - KEEP_BEFORE_NS, end_ns + KEEP_AFTER_NS);
    else if (!watch->hitch_ns && stands_out(&source->history, length_ns))
        add_hitch(source, begin_ns, end_ns);
}

static void add_itt(struct frame_watch *watch, struct gate *gate, const struct sb_itt *event)
{
    struct frame_source *source = find_source(watch, event->domain, event->time_ns);

    if (event->kind == SB_ITT_SPAN_BEGIN && !source->begin_ns) {
        source->begin_ns = event->time_ns;
    } else if (event->kind == SB_ITT_SPAN_END && source->begin_ns) {
        end_frame(watch, gate, source, event->time_ns);
        source->begin_ns = 0;
    }
}

static void add_boundary(struct frame_watch *watch, struct gate *gate,
                         const struct sb_frame_boundary *end)
{
    /* No swapchain or ITT domain has such a key. */
    struct frame_source *source = find_source(watch, ~(uint64_t)end->device, end->time_ns);

    if (source->begin_ns)
        end_frame(watch, gate, source, end->time_ns);
    source->begin_ns = end->time_ns;
}

bool frame_watch_wants(const struct sb_record *record)
{
    const struct sb_call *call = (const struct sb_call *)(record + 1);
    const struct sb_itt *event = (const struct sb_itt *)(record + 1);

    if (record->type == SB_CALL)
        return call->call == SB_CALL_QueuePresentKHR;
    if (record->type == SB_FRAME_BOUNDARY || record->type == SB_DISPLAY)
        return true;
    return record->type == SB_ITT &&
           (event->kind == SB_ITT_SPAN_BEGIN || event->kind == SB_ITT_SPAN_END) &&
           ((const struct sb_itt_detail *)(event + 1))->type == SB_SPAN_FRAME;
}

void frame_watch_add(struct frame_watch *watch, struct gate *gate, const struct sb_record *record)
{
    if (record->type == SB_CALL)
        add_present(watch, gate, record);
    else if (record->type == SB_DISPLAY)
        add_display(watch, gate, (const struct sb_display *)(record + 1));
    else if (record->type == SB_FRAME_BOUNDARY)
        add_boundary(watch, gate, (const struct sb_frame_boundary *)(record + 1));
    else
        add_itt(watch, gate, (const struct sb_itt *)(record + 1));
}

static bool has_frame(struct ring_span span)
{
    ring_span_foreach (record, span) {
        if (frame_watch_wants(record))
            return true;
    }
    return false;
}

void frame_watch_skip(struct frame_watch *watch, struct ring_span span, int64_t time_ns)
{
    if (watch->last_frame_ns)
        *watch = (struct frame_watch){.hitch_ns = watch->hitch_ns, .skipped_ns = time_ns};
    else if (watch->skipped_ns || has_frame(span))
        watch->skipped_ns = time_ns;
}

/* It is asked for a piece at a time, since it may end at any moment. */
static void keep_freeze(struct frame_watch *watch, struct gate *gate, int64_t time_ns)
{
    int64_t since_ns = watch->last_frame_ns ? watch->last_frame_ns : watch->skipped_ns;
    int64_t frozen_ns = time_ns - since_ns;

    if (!since_ns || frozen_ns < FREEZE_NS || frozen_ns > KEEP_OF_FREEZE_NS ||
        time_ns < watch->freeze_kept_ns + KEEP_AFTER_NS / 2)
        return;
    watch->freeze_kept_ns = time_ns;
    /* A slowdown may follow, which is compared with the frames before, if any were watched. */
    int64_t before_ns = watch->last_frame_ns && !watch->hitch_ns ? LEVEL_MARGIN_NS : KEEP_BEFORE_NS;
    gate_keep_hitch(gate, since_ns - before_ns, time_ns + KEEP_AFTER_NS);
}

void frame_watch_tick(struct frame_watch *watch, struct gate *gate, int64_t time_ns, bool last)
{
    for (size_t i = 0; i < FRAME_WATCH_SOURCES; i++) {
        struct frame_source *source = &watch->sources[i];
        if (source->hitch.end_ns && (last || time_ns - source->hitch.end_ns >= HITCH_WAIT_NS))
            keep_hitch(gate, source);
    }
    keep_freeze(watch, gate, time_ns);
}
