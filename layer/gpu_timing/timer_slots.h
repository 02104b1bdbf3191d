/* The state of a queue's timer, which timer.h describes. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "dispatch/queue.h"
#include "gpu_timing/budget.h"
#include "gpu_timing/mark_queries.h"
#include "gpu_timing/readback.h"

#define TIMER_MAX_SLOTS 8192
#define TIMER_MAX_MARKS 65536

struct timer_slot {
    VkCommandBuffer begin, end;
    bool recorded_plain; /* and so can be submitted again as it is */
    uint16_t part, part_count;
    uint64_t batch;
    uint32_t first_mark, mark_count; /* in the timer's `mark_queries` and `marks` */
    uint64_t marks_end;              /* `marks_head` after this slot */
    struct budget_probe probe;
    uint64_t ticks[2]; /* as last collected */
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
    _Atomic uint64_t submitted, collected;
    _Atomic uint64_t marked; /* the position after the last slot with marks */
    pthread_mutex_t collect_mutex;
};

static inline uint16_t timer_slot_at(const struct timer *timer, uint64_t position)
{
    return timer->tables->in_flight[position % TIMER_MAX_SLOTS];
}
