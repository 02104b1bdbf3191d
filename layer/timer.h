/* Brackets a queue's batches with GPU timestamps, without waiting and without a submit of its own.
 *
 * A slot is two queries, and a command buffer for each end of a batch. Slots pass through four
 * positions in order: taken, submitted, harvested (harvest.h), and recycled once completion.h has
 * its proof. They are made as needed, so their number follows the work in flight. When none can be
 * had the batch goes untimed.
 *
 * The functions need the queue's lock. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "budget.h"
#include "common/sideband.h"
#include "mark_queries.h"
#include "readback.h"

#define TIMER_MAX_SLOTS 8192
#define TIMER_MAX_MARKS 65536

struct queue;

struct timer_slot {
    VkCommandBuffer begin, end;
    bool recorded_plain; /* and so can be submitted again as it is */
    uint16_t part, part_count;
    uint64_t batch;
    uint32_t first_mark, mark_count; /* in the timer's `mark_queries` and `marks` */
    uint64_t marks_end;              /* `marks_head` after this slot */
    struct budget_probe probe;
    uint64_t ticks[2]; /* as last harvested */
};

struct timer_tables {
    uint16_t in_flight[TIMER_MAX_SLOTS]; /* by position */
    uint16_t free[TIMER_MAX_SLOTS];      /* a stack, which keeps the slots in use few and warm */
    struct timer_slot slots[TIMER_MAX_SLOTS];
    uint32_t mark_queries[TIMER_MAX_MARKS];
};

struct timer {
    struct queue *queue;
    uint64_t retry_batch;
    VkCommandPool command_pool;
    VkQueryPool query_pool;
    struct readback results, marks; /* only if the queue copies */
    uint64_t marks_head, marks_tail;

    struct timer_tables *tables;
    uint32_t slot_count, free_count;
    uint64_t taken, recycled;
    _Atomic uint64_t submitted, harvested;
    _Atomic uint64_t marked; /* the position after the last slot with marks */
    pthread_mutex_t harvest_mutex;
};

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

static inline uint16_t timer_slot_at(const struct timer *timer, uint64_t position)
{
    return timer->tables->in_flight[position % TIMER_MAX_SLOTS];
}
