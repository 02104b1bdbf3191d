/* Brackets a queue's batches with GPU timestamps, without waiting and without a submit of its own.
 *
 * A slot is two queries, and a command buffer for each end of a batch. Slots pass through four
 * positions in order: taken, submitted, collected (timer_results.h), and recycled once completion.h
 * has its proof. They are made as needed, so their number follows the work in flight. When none can
 * be had the batch goes untimed.
 *
 * The functions need the queue's lock. */
#pragma once

#include "gpu_timing/timer_slots.h"

/* The command buffers of the game's that one slot goes around. */
struct timer_part {
    uint64_t batch;
    uint16_t index, count;
    const VkCommandBuffer *buffers;
    uint32_t buffer_count;
    uint32_t mark_count; /* timed marks in them */
    bool has_queries;    /* to read or to reset */
};

void timer_init(struct timer *timer, struct queue *queue);
void timer_finish(struct timer *timer);

/* Call before the first timer_take() of a submit. Returns SB_TIMED, or why not. */
enum sb_timing timer_prepare(struct timer *timer);
/* On SB_TIMED, `slot` is ready to be submitted. */
enum sb_timing timer_take(struct timer *timer, const struct timer_part *part,
                          const struct timer_slot **slot);
/* Gives back the slots taken since `taken` had this value. */
void timer_untake(struct timer *timer, uint64_t taken);
void timer_submitted(struct timer *timer);
/* False while there is so much to spare that a later fence, perhaps the game's, will be in time. */
bool timer_wants_proof(const struct timer *timer);
