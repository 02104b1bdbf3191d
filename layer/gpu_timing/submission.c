#include "gpu_timing/submission.h"

#include "gpu_timing/command_buffer.h"
#include "gpu_timing/completion.h"
#include "gpu_timing/timer.h"
#include "gpu_timing/timer_results.h"
#include "recorder/recorder.h"

static bool holds_marks(const struct command_buffer *buffer)
{
    return buffer && (buffer->marks.size || buffer->to_reset.count);
}

void submission_begin(struct submission *submission, VkQueue handle, enum sb_call_id id,
                      uint32_t batch_count, size_t buffer_count, size_t scratch_size)
{
    struct device *device = device_from(handle);
    struct queue *queue = queue_from(device, handle);

    *submission = (struct submission){
        .locked = queue,
        .batch_count = batch_count,
        .timing = batch_count ? SB_UNTIMED_NO_MEMORY : SB_UNTIMED_EMPTY,
    };
    call_begin(&submission->call, device, id);
    if (!queue)
        return;

    pthread_mutex_lock(&queue->mutex);
    submission->first_batch = queue->batch_count;
    submission->first_position = queue->timer->taken;

    /* Each batch takes two pieces, which may be padded. */
    scratch_size +=
        batch_count * (sizeof(struct sb_operand) + 16) +
        submission_max_buffers(buffer_count) * (sizeof(VkCommandBuffer) + sizeof(uint32_t));
    if (batch_count && array_reserve(&queue->scratch, scratch_size)) {
        submission->queue = queue;
        submission->scratch = queue->scratch.bytes;
        submission->batches = submission_take(submission, batch_count * sizeof(struct sb_operand));
    }
}

/* Done before the submit, since the game may reset the buffers as soon as they have run. Returns
 * whether they hold anything of the layer's. */
static bool record_marks(const struct queue *queue, uint64_t batch, const VkCommandBuffer *buffers,
                         uint32_t count)
{
    size_t size = 0;
    bool holds_any = false;

    for (uint32_t i = 0; i < count; i++) {
        const struct command_buffer *buffer = command_buffer_from(queue->device, buffers[i]);
        if (holds_marks(buffer)) {
            size += buffer->marks.size;
            holds_any = true;
        }
    }

    struct sb_batch_marks *record = size ? recorder_reserve(SB_BATCH_MARKS, size) : NULL;
    if (record) {
        void *out = record + 1;
        *record = (struct sb_batch_marks){.batch = batch, .queue = queue->id};
        for (uint32_t i = 0; i < count; i++) {
            const struct command_buffer *buffer = command_buffer_from(queue->device, buffers[i]);
            if (buffer && buffer->marks.size)
                out = mempcpy(out, buffer->marks.bytes, buffer->marks.size);
        }
        recorder_commit(record);
    }
    return holds_any;
}

static bool is_among(VkCommandBuffer buffer, const VkCommandBuffer *others, uint32_t count)
{
    while (count && others[count - 1] != buffer)
        count--;
    return count;
}

/* A buffer that comes again would write its queries again, so there a part ends, which
 * can copy them. Nothing may go between the halves of a suspended render pass, though. */
static void find_part(struct device *device, struct timer_part *part, uint32_t remaining)
{
    bool suspended = false;

    part->mark_count = 0;
    part->has_queries = false;
    for (part->buffer_count = 0; part->buffer_count < remaining; part->buffer_count++) {
        VkCommandBuffer handle = part->buffers[part->buffer_count];
        const struct command_buffer *buffer = command_buffer_from(device, handle);
        if (!buffer)
            continue;

        uint32_t marks = command_buffer_timed_marks(buffer);
        if (marks && buffer->simultaneous && !suspended &&
            is_among(handle, part->buffers, part->buffer_count))
            break;
        part->mark_count += marks;
        part->has_queries |= marks || buffer->to_reset.count;
        suspended = buffer->has_passes ? buffer->suspended : suspended;
    }
}

static uint16_t count_parts(struct device *device, const VkCommandBuffer *buffers, uint32_t count)
{
    struct timer_part part = {.buffers = buffers};

    for (; count && part.count < UINT16_MAX; part.count++) {
        find_part(device, &part, count);
        part.buffers += part.buffer_count;
        count -= part.buffer_count;
    }
    return part.count;
}

static enum sb_timing bracket_part(struct timer *timer, const struct timer_part *part,
                                   uint32_t first, struct bracketed *out)
{
    const struct timer_slot *slot;
    enum sb_timing timing = timer_take(timer, part, &slot);

    if (timing != SB_TIMED)
        return timing;

    VkCommandBuffer *buffers = &out->buffers[out->count];
    uint32_t *origins = &out->origins[out->count], last = part->buffer_count + 1;
    buffers[0] = slot->begin;
    buffers[last] = slot->end;
    origins[0] = origins[last] = BRACKET_OWN;
    for (uint32_t i = 0; i < part->buffer_count; i++) {
        buffers[i + 1] = part->buffers[i];
        origins[i + 1] = first + i;
    }
    out->count += last + 1;
    return SB_TIMED;
}

static enum sb_timing bracket_in_parts(struct queue *queue, uint64_t batch,
                                       const VkCommandBuffer *buffers, uint32_t count,
                                       struct bracketed *out)
{
    uint64_t position = queue->timer->taken;
    struct timer_part part = {
        .batch = batch, .count = count_parts(queue->device, buffers, count), .buffers = buffers};

    for (uint32_t next = 0; next < count; part.index++) {
        find_part(queue->device, &part, count - next);

        enum sb_timing timing = bracket_part(queue->timer, &part, next, out);
        if (timing != SB_TIMED) {
            timer_untake(queue->timer, position);
            return timing;
        }
        part.buffers += part.buffer_count;
        next += part.buffer_count;
    }
    return SB_TIMED;
}

static enum sb_timing bracket(struct submission *submission, const struct sb_operand *batch,
                              const VkCommandBuffer *buffers, uint32_t count, struct bracketed *out)
{
    const struct timer_part whole = {
        .batch = batch->value, .count = 1, .buffers = buffers, .buffer_count = count};

    *out = (struct bracketed){
        .buffers = submission_take(submission, submission_max_buffers(count) * sizeof(*buffers)),
        .origins = submission_take(submission, submission_max_buffers(count) * sizeof(uint32_t)),
    };
    if (!batch->handle)
        return bracket_part(submission->queue->timer, &whole, 0, out);
    return bracket_in_parts(submission->queue, batch->value, buffers, count, out);
}

bool submission_add_batch(struct submission *submission, uint32_t index,
                          const VkCommandBuffer *buffers, uint32_t count, enum sb_timing obstacle,
                          struct bracketed *out)
{
    struct queue *queue = submission->queue;
    struct sb_operand *batch = &submission->batches[index];
    enum sb_timing timing = obstacle == SB_TIMED && !count ? SB_UNTIMED_EMPTY : obstacle;

    *batch = (struct sb_operand){SB_OP_BATCH, 0, queue->id, 0, submission->first_batch + index};
    if (queue->device->has_marks)
        batch->handle = record_marks(queue, batch->value, buffers, count);
    if (batch->handle) {
        timers_collect_marks(queue->device);
        command_buffers_submitted(queue->device, buffers, count);
    }

    if (timing == SB_TIMED)
        timing = timer_prepare(queue->timer);
    if (timing == SB_TIMED)
        timing = bracket(submission, batch, buffers, count, out);
    if (timing != SB_TIMED && batch->handle)
        command_buffers_reset_queries(queue->device, buffers, count, NULL);

    batch->flags = (uint16_t)timing;
    return timing == SB_TIMED;
}

void submission_skip_buffers(const struct submission *submission, const VkCommandBuffer *buffers,
                             uint32_t count)
{
    timers_collect_marks(submission->call.device);
    command_buffers_reset_queries(submission->call.device, buffers, count, NULL);
}

VkFence submission_fence(struct submission *submission, VkFence game_fence)
{
    struct queue *queue = submission->locked;

    submission->game_fence = submission->fence = game_fence;
    /* The layer's own fence goes only where its command buffers go. */
    if (queue && (game_fence || queue->timer->taken > submission->first_position))
        submission->fence = completion_watch_submit(queue, game_fence, queue->timer->taken,
                                                    timer_wants_proof(queue->timer));
    return submission->fence;
}

struct sb_operand *submission_end(struct submission *submission, VkResult result,
                                  size_t operand_count)
{
    struct queue *queue = submission->locked;
    /* A submit of only a fence is recorded as an empty batch, which the fence can then follow. */
    bool only_fence = !submission->batch_count && submission->game_fence;

    device_check(submission->call.device, result);
    if (queue && result == VK_SUCCESS) {
        timer_submitted(queue->timer);
    } else if (queue) {
        timer_untake(queue->timer, submission->first_position);
        completion_submit_failed(queue, submission->fence);
    }
    if (queue)
        atomic_store_explicit(&queue->batch_count,
                              submission->first_batch + submission->batch_count + only_fence,
                              memory_order_release);

    struct sb_operand *out =
        call_end(&submission->call, result,
                 operand_count + submission->batch_count + only_fence + !!submission->game_fence);
    if (out && only_fence)
        submission_put_batch(submission, 0, out++);
    return out;
}

void submission_put_batch(const struct submission *submission, uint32_t index,
                          struct sb_operand *out)
{
    if (submission->queue)
        *out = submission->batches[index];
    else
        *out = (struct sb_operand){
            .role = SB_OP_BATCH,
            .flags = (uint16_t)submission->timing,
            .index = submission->locked ? submission->locked->id : 0,
            .value = submission->first_batch + index,
        };
}

void submission_commit(struct submission *submission, struct sb_operand *out)
{
    if (out && submission->game_fence)
        *out = operand(SB_OP_SIGNAL_FENCE, HANDLE_BITS(submission->game_fence), 0);
    if (out)
        call_commit(&submission->call);
    if (submission->locked)
        pthread_mutex_unlock(&submission->locked->mutex);
}
