#include "gpu_timing/timer_results.h"

#include "common/clock.h"
#include "gpu_timing/completion.h"
#include "gpu_timing/device_timing.h"
#include "recorder/recorder.h"

/* Ticks that are not available are left as they were. */
static bool ask_driver(struct device *device, struct mark_run run, uint64_t *ticks)
{
    VkResult result = device->vk.GetQueryPoolResults(device->handle, run.pool, run.first, run.count,
                                                     run.count * sizeof(*ticks), ticks,
                                                     sizeof(*ticks), VK_QUERY_RESULT_64_BIT);

    return device_check(device, result) == VK_SUCCESS;
}

/* A query that the host has reset cannot give an old result. A copy is new once it has changed. */
static bool read_batch(struct timer *timer, uint32_t index, bool from_driver, uint64_t ticks[2])
{
    const uint64_t *old = timer->tables->slots[index].ticks;

    if (from_driver)
        return ask_driver(timer->queue->device, (struct mark_run){timer->query_pool, 2 * index, 2},
                          ticks);
    return readback_read(&timer->results, 2 * index, 2, ticks) && ticks[0] != old[0] &&
           ticks[1] != old[1];
}

/* A time outside the batch is left from an earlier use of the query, or comes from a later run of a
 * buffer that was submitted again while it was pending. */
static void read_marks(struct timer *timer, const struct timer_slot *slot, bool from_driver,
                       uint64_t *ticks)
{
    const struct queue *queue = timer->queue;
    const uint32_t *queries = &timer->tables->mark_queries[slot->first_mark];
    uint64_t length = queue_ticks_between(queue, slot->ticks[0], slot->ticks[1]);

    for (uint32_t i = 0; i < slot->mark_count; i++)
        ticks[i] = SB_NO_TICKS;
    for (uint32_t i = 0; from_driver && i < slot->mark_count;) {
        struct mark_run run = mark_queries_run(&queue->device->timing->mark_queries, &queries[i],
                                               slot->mark_count - i);
        ask_driver(queue->device, run, &ticks[i]);
        i += run.count;
    }
    if (!from_driver)
        readback_read(&timer->marks, slot->first_mark, slot->mark_count, ticks);
    for (uint32_t i = 0; i < slot->mark_count; i++) {
        if (queue_ticks_between(queue, slot->ticks[0], ticks[i]) > length)
            ticks[i] = SB_NO_TICKS;
    }
}

static void read_probe(const struct queue *queue, struct budget_probe probe, const uint64_t *ticks)
{
    struct device *device = queue->device;

    if (!probe.second || ticks[probe.second - 1] == SB_NO_TICKS ||
        ticks[probe.second] == SB_NO_TICKS)
        return;

    uint64_t gap = queue_ticks_between(queue, ticks[probe.second - 1], ticks[probe.second]);
    budget_measured(&device->timing->budget, probe.scope,
                    (double)gap * device->timestamp_period_ns);
}

static bool collect_slot(struct timer *timer, uint32_t index, bool from_driver)
{
    struct timer_slot *slot = &timer->tables->slots[index];
    uint64_t ticks[2];

    if (!read_batch(timer, index, from_driver, ticks))
        return false;
    memcpy(slot->ticks, ticks, sizeof(ticks));

    struct sb_batch_times *record =
        recorder_reserve(SB_BATCH_TIMES, slot->mark_count * sizeof(uint64_t));
    if (!record)
        return true;
    *record = (struct sb_batch_times){
        .batch = slot->batch,
        .begin_ticks = ticks[0],
        .end_ticks = ticks[1],
        .seen_ns = now_ns(),
        .queue = timer->queue->id,
        .part = slot->part,
        .part_count = slot->part_count,
    };
    if (slot->mark_count) {
        uint64_t *marks = (uint64_t *)(record + 1);
        read_marks(timer, slot, from_driver, marks);
        read_probe(timer->queue, slot->probe, marks);
    }
    recorder_commit(record);
    return true;
}

/* The lock is let go after each slot, so that a submit never waits for more than one. */
static void collect_until(struct timer *timer, uint64_t end, bool from_driver)
{
    uint64_t submitted = timer->submitted;
    bool found = true;

    end = end < submitted ? end : submitted;
    while (found && timer->collected < end && !timer->queue->device->lost) {
        pthread_mutex_lock(&timer->collect_mutex);
        uint64_t position = timer->collected;
        found = position < end && collect_slot(timer, timer_slot_at(timer, position), from_driver);
        if (found)
            atomic_store_explicit(&timer->collected, position + 1, memory_order_release);
        pthread_mutex_unlock(&timer->collect_mutex);
    }
}

void timer_collect(struct timer *timer)
{
    collect_until(timer, UINT64_MAX, !queue_copies_queries(timer->queue));
}

bool timer_collect_may_block(const struct timer *timer)
{
    return timer->queue->device->is_cpu && !queue_copies_queries(timer->queue);
}

/* Any run of a buffer that may be submitted again has ended, and so has all before it on its queue.
 * Waiting for the lock keeps the reset apart from a read (VUID-vkResetQueryPool-firstQuery-02742).
 */
void timers_collect_marks(struct device *device)
{
    queue_foreach (queue, device) {
        if (!queue_copies_queries(queue))
            collect_until(queue->timer, queue->timer->marked, true);
    }
}

void timer_collect_last(struct timer *timer)
{
    timer_collect(timer);
    /* A query that its queue resets holds an old result until its batch has run. */
    collect_until(timer, timer->queue->completion->position, true);
}
