/* Brackets a queue's batches with GPU timestamps, without waiting and without a submit of its own.
 *
 * A slot is two queries, and a command buffer for each end of a batch. Slots pass through four
 * positions in order: taken, submitted, harvested, and recycled once completion.h has its proof.
 * They are made as needed, so their number follows the work in flight. When none can be had the
 * batch goes untimed.
 *
 * timer_harvest() and timer_tick() may be called from any thread. The rest need the queue's lock.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "readback.h"
#include "sideband.h"

#define TIMER_MAX_SLOTS 8192

struct queue;

struct timer_slot {
    VkCommandBuffer begin, end;
    bool recorded_plain; /* and so can be submitted again as it is */
    uint16_t part, part_count;
    uint64_t batch;
    uint32_t first_mark, mark_count; /* in the timer's `marks` */
    uint64_t marks_end;              /* `marks_head` after this slot */
};

struct timer {
    struct queue *queue;
    uint64_t retry_batch;
    VkCommandPool command_pool;
    VkQueryPool query_pool;
    struct readback results, marks;
    uint64_t marks_head, marks_tail;

    struct timer_tables *tables;
    uint32_t slot_count, free_count;
    uint64_t taken, recycled;
    _Atomic uint64_t submitted, harvested;
    atomic_bool harvesting;
    uint64_t submitted_at_tick; /* under the monitor's lock */
};

/* The command buffers of the game's that one slot goes around. */
struct timer_part {
    uint64_t batch;
    uint16_t index, count;
    const VkCommandBuffer *buffers;
    uint32_t buffer_count;
    uint32_t mark_count; /* timed marks in them */
    bool needs_commands; /* they have marks to copy or queries to reset */
};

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

/* Records the batches that have finished. Does nothing if another thread is at it. */
void timer_harvest(struct timer *timer, bool may_call_driver);
/* For each tick of the writer. In a flood it leaves the harvest to the submitting thread, which
 * would have to make slots for as long as the writer was preempted in the middle of one. */
void timer_tick(struct timer *timer);

void timer_finish(struct timer *timer);
