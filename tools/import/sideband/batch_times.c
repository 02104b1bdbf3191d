/* Gives each batch its times: fits the GPU clocks, and keeps effects after their causes. */
#include "import/sideband/recording.h"
#include "util/message.h"

static int compare_parts(const void *a, const void *b)
{
    const struct sb_batch_times *left = a, *right = b;

    if (left->queue != right->queue)
        return COMPARE(left->queue, right->queue);
    return left->batch != right->batch ? COMPARE(left->batch, right->batch)
                                       : COMPARE(left->part, right->part);
}

static void attach_results(struct recording *recording)
{
    vec_sort(&recording->parts, compare_parts);
    for (size_t first = 0, end; first < recording->parts.count; first = end) {
        const struct sb_batch_times *times = &recording->parts.items[first].record;
        struct batch *batch = recording_batch(recording, times->queue, times->batch);

        for (end = first + 1; end < recording->parts.count; end++) {
            const struct sb_batch_times *next = &recording->parts.items[end].record;
            if (next->queue != times->queue || next->batch != times->batch)
                break;
        }
        if (batch && end - first == times->part_count) {
            batch->first_part = (uint32_t)first;
            batch->part_count = times->part_count;
            batch->done_ns = recording->parts.items[end - 1].record.seen_ns;
        }
    }
    vec_foreach (marks, &recording->marks) {
        struct batch *batch = recording_batch(recording, marks->record.queue, marks->record.batch);
        if (batch)
            batch->marks = marks->marks;
    }
}

static void note_done(struct batch *batch, int64_t time_ns)
{
    if (batch)
        batch->done_ns = MIN(batch->done_ns, time_ns);
}

static void note_host_waits(struct recording *recording, const struct call *call)
{
    struct sb_operand operand;

    for (uint32_t i = 0; i < call->wait_count; i++) {
        const struct wait *wait = &recording->waits.items[call->first_wait + i];
        const struct signal *signal = &recording->signals.items[wait->signal];
        if ((wait->operand.flags & (SB_SYNC_READY | SB_SYNC_ANY)) == SB_SYNC_READY &&
            signal->batch && !signal->early && !wait->inferred)
            note_done(&recording->batches.items[signal->batch], call->record.end_ns);
    }
    if (call->record.result != VK_SUCCESS ||
        (call->record.call != SB_CALL_QueueWaitIdle && call->record.call != SB_CALL_DeviceWaitIdle))
        return;
    for (struct cursor operands = call->operands; next_operand(&operands, &operand);) {
        if (operand.role == SB_OP_QUEUE)
            note_done(recording_batch(recording, operand.index, operand.value - 1),
                      call->record.end_ns);
    }
}

static bool is_in_order(const struct batch *batch)
{
    return batch->timing != SB_UNTIMED_SPARSE && batch->state != BATCH_REFUSED;
}

static void find_done_times(struct recording *recording)
{
    /* After device loss, a wait may succeed for work that never ran. */
    vec_foreach (call, &recording->calls) {
        if (call != recording->calls.items &&
            call->record.end_ns < recording_device(recording, call->record.device)->lost_ns)
            note_host_waits(recording, call);
    }
    vec_foreach (queue, &recording->queues) {
        int64_t done_ns = NEVER;
        for (size_t i = queue->batches.count; i--;) {
            struct batch *batch = &recording->batches.items[queue->batches.items[i]];
            if (is_in_order(batch))
                done_ns = batch->done_ns = MIN(batch->done_ns, done_ns);
        }
    }
}

struct gpu_span batch_span(const struct recording *recording, const struct batch *batch)
{
    const struct batch_part *parts = &recording->parts.items[batch->first_part];

    return (struct gpu_span){
        .begin_ticks = parts[0].record.begin_ticks,
        .end_ticks = parts[batch->part_count - 1].record.end_ticks,
        .not_before_ns = recording->calls.items[batch->call].record.begin_ns,
        .done_ns = batch->done_ns,
    };
}

/* A device has one clock, of which each family may show another number of bits. */
static void fit_clock(struct recording *recording, struct device *device)
{
    gpu_spans spans = {0};
    uint32_t bits = 64;

    vec_foreach (queue, &recording->queues) {
        if (queue->record.device != device->record.device)
            continue;
        /* Vulkan promises at least 36, which must do where the queue's record was lost. */
        if (queue->record.timestamp_bits || !queue->record.handle)
            bits = MIN(bits, queue->record.handle ? queue->record.timestamp_bits : 36);
        vec_foreach (index, &queue->batches) {
            struct batch *batch = &recording->batches.items[*index];
            if (!device->described)
                batch->part_count = 0;
            if (batch->part_count)
                vec_push(&spans, batch_span(recording, batch));
        }
    }
    if (spans.count)
        gpu_clock_init(&device->clock, device->record.timestamp_period_ns, bits, &device->pairs,
                       &spans);
    vec_finish(&spans);
}

/* The time of the last signal that the batch surely waited for. */
static int64_t release_time(const struct recording *recording, const struct batch *batch,
                            bool *known)
{
    int64_t latest_ns = 0;

    *known = true;
    for (uint32_t i = 0; i < batch->wait_count; i++) {
        const struct wait *wait = &recording->waits.items[batch->first_wait + i];
        int64_t time_ns = 0;
        if (wait->signal && !wait->inferred)
            *known &= signal_time(recording, &recording->signals.items[wait->signal], &time_ns);
        else
            *known &= wait->satisfied;
        latest_ns = MAX(latest_ns, time_ns);
    }
    return latest_ns;
}

static bool time_by_timestamps(const struct recording *recording, const struct gpu_clock *clock,
                               struct batch *batch, int64_t released_ns)
{
    struct gpu_span span = batch_span(recording, batch);

    if (!gpu_clock_anchor(clock, &span, &batch->anchor))
        return false;

    int64_t begin_ns =
        MAX(gpu_clock_to_ns(clock, batch->anchor, span.begin_ticks), span.not_before_ns);
    int64_t end_ns = MIN(gpu_clock_to_ns(clock, batch->anchor, span.end_ticks), span.done_ns);
    /* If it ended well before the signal, its work was not in the stages that waited. */
    if (released_ns <= end_ns + CLOCK_SLACK_NS + clock->error_ns)
        begin_ns = MAX(begin_ns, released_ns);

    batch->begin_ns = MIN(begin_ns, span.done_ns);
    batch->end_ns = MAX(end_ns, batch->begin_ns);
    batch->state = BATCH_TIMED;
    batch->end_known = true;
    return true;
}

static void time_batch(struct recording *recording, struct batch *batch,
                       const struct batch *previous)
{
    const struct sb_call *call = &recording->calls.items[batch->call].record;
    const struct device *device = recording_device(recording, call->device);
    bool follows = previous && is_in_order(batch), known;
    int64_t released_ns = release_time(recording, batch, &known);

    batch->ready_ns = MAX(call->begin_ns, follows ? previous->end_ns : 0);
    if (batch->part_count && device->clock.points.count &&
        time_by_timestamps(recording, &device->clock, batch, released_ns))
        return;

    batch->begin_ns = batch->end_ns = MIN(MAX(batch->ready_ns, released_ns), batch->done_ns);
    if (batch->timing == SB_UNTIMED_EMPTY) {
        batch->state = BATCH_PASSED;
        batch->end_known =
            known && (!follows || previous->end_known || previous->done_ns <= call->begin_ns);
    } else if (batch->done_ns == NEVER && batch->timing != SB_UNTIMED_SPARSE &&
               (device->lost_ns != NEVER ||
                (batch->timing == SB_TIMED &&
                 !recording_has_hole(recording, call->begin_ns, NEVER)))) {
        batch->state = BATCH_UNFINISHED;
    } else {
        batch->state = BATCH_UNTIMED;
    }
}

static bool can_time(const struct recording *recording, const struct batch *batch)
{
    for (uint32_t i = 0; i < batch->wait_count; i++) {
        uint32_t source =
            recording->signals.items[recording->waits.items[batch->first_wait + i].signal].batch;
        if (source && recording->batches.items[source].state == BATCH_PENDING)
            return false;
    }
    return true;
}

struct progress {
    size_t next;
    const struct batch *previous;
};

static bool advance(struct recording *recording, const struct queue *queue,
                    struct progress *progress, bool force)
{
    size_t start = progress->next;

    for (; progress->next < queue->batches.count; progress->next++) {
        struct batch *batch = &recording->batches.items[queue->batches.items[progress->next]];
        if (batch->state == BATCH_REFUSED)
            continue;
        if (!can_time(recording, batch) && !(force && progress->next == start))
            break;
        time_batch(recording, batch, progress->previous);
        if (is_in_order(batch))
            progress->previous = batch;
    }
    return progress->next > start;
}

/* Signallers go before their waiters. When every queue waits for another, the game deadlocked, and
 * one is made to go. */
static void time_all(struct recording *recording)
{
    struct progress *progress = xcalloc(recording->queues.count, sizeof(*progress));

    for (bool moved = true; moved;) {
        moved = false;
        for (size_t i = 0; i < recording->queues.count; i++)
            moved |= advance(recording, &recording->queues.items[i], &progress[i], false);
        for (size_t i = 0; i < recording->queues.count && !moved; i++)
            moved = advance(recording, &recording->queues.items[i], &progress[i], true);
    }
    free(progress);
}

void recording_time_batches(struct recording *recording)
{
    attach_results(recording);
    find_done_times(recording);
    vec_foreach (device, &recording->devices)
        fit_clock(recording, device);
    time_all(recording);
}

void recording_warn_of_clocks(const struct recording *recording)
{
    vec_foreach (device, &recording->devices) {
        if (device->clock.source != GPU_CLOCK_CALIBRATED)
            message(
                "%s: %s: %s; GPU times are inferred from submit and fence times, to within %.3f ms",
                recording->file->path, recording_text(recording, device->name),
                device->clock.source == GPU_CLOCK_ESTIMATED
                    ? "no calibrated timestamps"
                    : "the driver's calibrated clock disagrees with its timestamps",
                (double)device->clock.error_ns / 1e6);
    }
}
