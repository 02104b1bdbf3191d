#include "timer.h"

#include <stdlib.h>

#include "hot_path.h"
#include "queue.h"
#include "recorder/clock.h"
#include "recorder/recorder.h"
#include "timer_commands.h"

#define MAX_MARKS_IN_FLIGHT 65536
#define MAX_NEW_SLOTS 64
#define CHEAP_SLOTS 1024
#define PREFETCH_SLOTS 4
/* After running out of memory, do not slow every submit by trying again. */
#define RETRY_AFTER_BATCHES 256

struct timer_tables {
    uint16_t in_flight[TIMER_MAX_SLOTS]; /* by position */
    uint16_t free[TIMER_MAX_SLOTS];      /* a stack, which keeps the slots in use few and warm */
    struct timer_slot slots[TIMER_MAX_SLOTS];
};

static uint16_t index_at(const struct timer *timer, uint64_t position)
{
    return timer->tables->in_flight[position % TIMER_MAX_SLOTS];
}

static RARE_PATH bool create_objects(struct timer *timer)
{
    struct device *device = timer->queue->device;
    VkCommandPoolCreateInfo commands_info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
        .queueFamilyIndex = timer->queue->family,
    };
    VkQueryPoolCreateInfo queries_info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = 2 * TIMER_MAX_SLOTS,
    };

    if (device->vk.CreateCommandPool(device->handle, &commands_info, NULL, &timer->command_pool))
        return false;
    if (device->vk.CreateQueryPool(device->handle, &queries_info, NULL, &timer->query_pool))
        goto destroy_command_pool;
    if (queue_copies_queries(timer->queue) &&
        !readback_init(&timer->results, device, 2 * TIMER_MAX_SLOTS))
        goto destroy_query_pool;
    timer->tables = calloc(1, sizeof(*timer->tables));
    if (timer->tables)
        return true;

    readback_finish(&timer->results, device);
destroy_query_pool:
    device->vk.DestroyQueryPool(device->handle, timer->query_pool, NULL);
destroy_command_pool:
    device->vk.DestroyCommandPool(device->handle, timer->command_pool, NULL);
    return false;
}

void timer_finish(struct timer *timer)
{
    struct device *device = timer->queue->device;

    if (!timer->tables)
        return;
    device->vk.DestroyCommandPool(device->handle, timer->command_pool, NULL);
    device->vk.DestroyQueryPool(device->handle, timer->query_pool, NULL);
    readback_finish(&timer->results, device);
    readback_finish(&timer->marks, device);
    free(timer->tables);
}

enum sb_timing timer_prepare(struct timer *timer)
{
    if (timer->tables && !timer->queue->device->lost)
        return SB_TIMED;

    enum sb_timing timing = queue_timing(timer->queue);
    if (timing != SB_TIMED)
        return timing;
    if (timer->queue->batch_count < timer->retry_batch)
        return SB_UNTIMED_NO_MEMORY;
    timer->retry_batch = timer->queue->batch_count + RETRY_AFTER_BATCHES;
    if (!create_objects(timer))
        return SB_UNTIMED_NO_MEMORY;
    timer->retry_batch = 0;
    return SB_TIMED;
}

/* The queries were reset from the host, so a result cannot be an old one. */
static bool ask_driver(struct timer *timer, uint32_t index, struct sb_batch_times *times)
{
    struct device *device = timer->queue->device;
    uint64_t ticks[2];
    VkResult result = device->vk.GetQueryPoolResults(device->handle, timer->query_pool, 2 * index,
                                                     2, sizeof(ticks), ticks, sizeof(*ticks),
                                                     VK_QUERY_RESULT_64_BIT);

    if (device_check(device, result) != VK_SUCCESS)
        return false;
    times->begin_ticks = ticks[0];
    times->end_ticks = ticks[1];
    return true;
}

static bool read_copies(const struct timer *timer, uint32_t index, struct sb_batch_times *times)
{
    const struct timer_slot *slot = &timer->tables->slots[index];
    uint64_t ticks;

    if (readback_read(&timer->results, 2 * index + 1, &times->end_ticks) != READBACK_READY ||
        readback_read(&timer->results, 2 * index, &times->begin_ticks) != READBACK_READY)
        return false;
    for (uint32_t i = 0; i < slot->mark_count; i++) {
        if (readback_read(&timer->marks, slot->first_mark + i, &ticks) == READBACK_PENDING)
            return false;
    }
    return true;
}

static bool harvest_slot(struct timer *timer, uint32_t index, bool may_call_driver)
{
    const struct timer_slot *slot = &timer->tables->slots[index];
    struct sb_batch_times times = {
        .batch = slot->batch,
        .queue = timer->queue->id,
        .part = slot->part,
        .part_count = slot->part_count,
    };

    if (queue_copies_queries(timer->queue) ? !read_copies(timer, index, &times)
                                           : !may_call_driver || !ask_driver(timer, index, &times))
        return false;
    times.seen_ns = now_ns();

    struct sb_batch_times *record =
        recorder_reserve(SB_BATCH_TIMES, slot->mark_count * sizeof(uint64_t));
    if (record) {
        uint64_t *marks = mempcpy(record, &times, sizeof(times));
        for (uint32_t i = 0; i < slot->mark_count; i++) {
            if (readback_read(&timer->marks, slot->first_mark + i, &marks[i]) != READBACK_READY)
                marks[i] = SB_NO_TICKS;
        }
        recorder_commit(record);
    }
    return true;
}

void timer_harvest(struct timer *timer, bool may_call_driver)
{
    uint64_t submitted = atomic_load_explicit(&timer->submitted, memory_order_acquire);

    if (timer->harvested >= submitted || atomic_exchange(&timer->harvesting, true))
        return;

    uint64_t position = timer->harvested;
    while (position < submitted && !timer->queue->device->lost &&
           harvest_slot(timer, index_at(timer, position), may_call_driver))
        atomic_store_explicit(&timer->harvested, ++position, memory_order_release);
    atomic_store_explicit(&timer->harvesting, false, memory_order_release);
}

void timer_tick(struct timer *timer)
{
    uint64_t submitted = timer->submitted;

    if (submitted - timer->submitted_at_tick < CHEAP_SLOTS)
        timer_harvest(timer, false);
    timer->submitted_at_tick = submitted;
}

static void recycle(struct timer *timer, bool harvests)
{
    /* Asking the driver is left to the monitor's thread, in case it blocks. */
    if (harvests)
        timer_harvest(timer, false);

    uint64_t harvested = timer->harvested;
    completion_poll(timer->queue, harvested);

    uint64_t proven = timer->queue->completion.position;
    uint64_t end = harvested < proven ? harvested : proven;
    if (timer->recycled < end)
        timer->marks_tail = timer->tables->slots[index_at(timer, end - 1)].marks_end;
    while (timer->recycled < end)
        timer->tables->free[timer->free_count++] = index_at(timer, timer->recycled++);
}

/* Several at a time in a flood. One per submit would scatter them among the driver's own blocks for
 * those submits, which then never merge again, and make each of its malloc() calls slow. */
static enum sb_timing add_slots(struct timer *timer)
{
    uint32_t wanted =
        timer->slot_count + 1 + (timer->slot_count < CHEAP_SLOTS ? timer->slot_count / 2 : 0);

    if (timer->slot_count == TIMER_MAX_SLOTS)
        return SB_UNTIMED_NO_SLOT;
    while (timer->slot_count < wanted && timer->slot_count < TIMER_MAX_SLOTS &&
           timer->free_count < MAX_NEW_SLOTS) {
        struct timer_slot *slot = &timer->tables->slots[timer->slot_count];
        if (!timer_commands_allocate(timer, slot))
            break;
        timer_commands_record(timer, slot, timer->slot_count, NULL, 0);
        timer->tables->free[timer->free_count++] = (uint16_t)timer->slot_count++;
    }
    return timer->free_count ? SB_TIMED : SB_UNTIMED_NO_MEMORY;
}

/* Harvesting is left to the layer's own threads as long as a few more slots are the whole price. */
static RARE_PATH enum sb_timing find_slots(struct timer *timer)
{
    recycle(timer, false);
    if (!timer->free_count && timer->slot_count >= CHEAP_SLOTS)
        recycle(timer, true);

    enum sb_timing timing = timer->free_count ? SB_TIMED : add_slots(timer);
    if (timing != SB_TIMED)
        recycle(timer, true);
    return timer->free_count ? SB_TIMED : timing;
}

/* A slot's marks are contiguous, so the end of the buffer may be skipped. Where they do not fit,
 * the batch is still timed, and its marks are not. */
static RARE_PATH void place_marks(struct timer *timer, struct timer_slot *slot, uint32_t count)
{
    uint64_t first = timer->marks_head;

    if (first % MAX_MARKS_IN_FLIGHT + count > MAX_MARKS_IN_FLIGHT)
        first += MAX_MARKS_IN_FLIGHT - first % MAX_MARKS_IN_FLIGHT;
    if (first + count > timer->marks_tail + MAX_MARKS_IN_FLIGHT)
        recycle(timer, true);

    if (first + count <= timer->marks_tail + MAX_MARKS_IN_FLIGHT &&
        (timer->marks.entries ||
         readback_init(&timer->marks, timer->queue->device, MAX_MARKS_IN_FLIGHT))) {
        slot->first_mark = first % MAX_MARKS_IN_FLIGHT;
        slot->mark_count = count;
        timer->marks_head = first + count;
        readback_clear(&timer->marks, slot->first_mark, count);
    }
}

static void prefetch_slot(const struct timer *timer, uint32_t index)
{
    __builtin_prefetch(&timer->tables->slots[index], 1);
    readback_prefetch(&timer->results, 2 * index);
}

enum sb_timing timer_take(struct timer *timer, const struct timer_part *part,
                          const struct timer_slot **taken)
{
    struct device *device = timer->queue->device;

    enum sb_timing timing = timer->free_count ? SB_TIMED : find_slots(timer);
    if (timing != SB_TIMED)
        return timing;

    uint16_t index = timer->tables->free[--timer->free_count];
    struct timer_slot *slot = &timer->tables->slots[index];
    timer->tables->in_flight[timer->taken++ % TIMER_MAX_SLOTS] = index;
    slot->batch = part->batch;
    slot->part = part->index;
    slot->part_count = part->count;
    slot->mark_count = 0;
    if (part->mark_count)
        place_marks(timer, slot, part->mark_count);
    slot->marks_end = timer->marks_head;

    if ((part->needs_commands || !slot->recorded_plain) &&
        !timer_commands_record(timer, slot, index, part->buffers,
                               part->needs_commands ? part->buffer_count : 0)) {
        timer_untake(timer, timer->taken - 1);
        return SB_UNTIMED_NO_MEMORY;
    }
    if (queue_copies_queries(timer->queue))
        readback_clear(&timer->results, 2u * index, 2);
    else
        device->ResetQueryPool(device->handle, timer->query_pool, 2u * index, 2);
    /* With many batches in flight, a slot has left the cache by the time its turn comes. */
    if (timer->free_count >= PREFETCH_SLOTS)
        prefetch_slot(timer, timer->tables->free[timer->free_count - PREFETCH_SLOTS]);
    *taken = slot;
    return SB_TIMED;
}

void timer_untake(struct timer *timer, uint64_t taken)
{
    if (timer->taken == taken)
        return;
    while (timer->taken > taken)
        timer->tables->free[timer->free_count++] = index_at(timer, --timer->taken);
    timer->marks_head = taken > timer->recycled
                            ? timer->tables->slots[index_at(timer, taken - 1)].marks_end
                            : timer->marks_tail;
}

void timer_submitted(struct timer *timer)
{
    atomic_store_explicit(&timer->submitted, timer->taken, memory_order_release);
}

bool timer_wants_proof(const struct timer *timer)
{
    uint64_t unproven = timer->taken - timer->queue->completion.position;

    return unproven >= timer->slot_count / 2 || unproven >= CHEAP_SLOTS ||
           timer->marks_head != timer->marks_tail;
}
