#include "gpu_timing/timer.h"

#include <stdlib.h>
#include <string.h>

#include "gpu_timing/command_buffer.h"
#include "gpu_timing/completion.h"
#include "gpu_timing/timer_commands.h"
#include "gpu_timing/timer_results.h"

#define MAX_NEW_SLOTS 64
#define CHEAP_SLOTS 1024
/* After running out of memory, do not slow every submit by trying again. */
#define RETRY_AFTER_BATCHES 256

void timer_init(struct timer *timer, struct queue *queue)
{
    *timer = (struct timer){.queue = queue, .collect_mutex = PTHREAD_MUTEX_INITIALIZER};
}

static bool create_objects(struct timer *timer)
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

static void recycle(struct timer *timer, bool collects)
{
    if (collects && !timer_collect_may_block(timer))
        timer_collect(timer);

    uint64_t collected = timer->collected;
    completion_poll(timer->queue, collected);

    uint64_t proven = timer->queue->completion->position;
    uint64_t end = collected < proven ? collected : proven;
    if (timer->recycled < end)
        timer->marks_tail = timer->tables->slots[timer_slot_at(timer, end - 1)].marks_end;
    while (timer->recycled < end)
        timer->tables->free[timer->free_count++] = timer_slot_at(timer, timer->recycled++);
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

/* Collecting is left to the layer's own threads as long as a few more slots are the whole price. */
static enum sb_timing find_slots(struct timer *timer)
{
    recycle(timer, false);
    if (!timer->free_count && timer->slot_count >= CHEAP_SLOTS)
        recycle(timer, true);

    enum sb_timing timing = timer->free_count ? SB_TIMED : add_slots(timer);
    if (timing != SB_TIMED)
        recycle(timer, true);
    return timer->free_count ? SB_TIMED : timing;
}

static void list_marks(struct timer *timer, struct timer_slot *slot, const struct timer_part *part)
{
    for (uint32_t i = 0; i < part->buffer_count; i++) {
        const struct command_buffer *buffer =
            command_buffer_from(timer->queue->device, part->buffers[i]);
        if (!buffer || !buffer->queries.size)
            continue;

        budget_probe_append(&slot->probe, buffer->probe, slot->mark_count);
        memcpy(&timer->tables->mark_queries[slot->first_mark + slot->mark_count],
               buffer->queries.bytes, buffer->queries.size);
        slot->mark_count += command_buffer_timed_marks(buffer);
    }
}

/* A slot's marks are contiguous, so the end of the buffer may be skipped. Where they do not fit,
 * the batch is still timed, and its marks are not. */
static void place_marks(struct timer *timer, struct timer_slot *slot, const struct timer_part *part)
{
    uint64_t first = timer->marks_head;
    uint32_t count = part->mark_count;

    if (first % TIMER_MAX_MARKS + count > TIMER_MAX_MARKS)
        first += TIMER_MAX_MARKS - first % TIMER_MAX_MARKS;
    if (first + count > timer->marks_tail + TIMER_MAX_MARKS)
        recycle(timer, true);
    if (first + count > timer->marks_tail + TIMER_MAX_MARKS)
        return;
    if (queue_copies_queries(timer->queue) && !timer->marks.entries &&
        !readback_init(&timer->marks, timer->queue->device, TIMER_MAX_MARKS))
        return;

    slot->first_mark = first % TIMER_MAX_MARKS;
    timer->marks_head = first + count;
    timer->marked = timer->taken;
    list_marks(timer, slot, part);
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
    slot->probe = (struct budget_probe){0};
    if (part->mark_count)
        place_marks(timer, slot, part);
    slot->marks_end = timer->marks_head;

    bool copies = queue_copies_queries(timer->queue), plain = !copies || !part->has_queries;
    if (!(plain && slot->recorded_plain) &&
        !timer_commands_record(timer, slot, index, part->buffers, plain ? 0 : part->buffer_count)) {
        timer_untake(timer, timer->taken - 1);
        return SB_UNTIMED_NO_MEMORY;
    }
    if (!copies) {
        device->ResetQueryPool(device->handle, timer->query_pool, 2u * index, 2);
        if (part->has_queries)
            command_buffers_reset_queries(device, part->buffers, part->buffer_count, NULL);
    }
    *taken = slot;
    return SB_TIMED;
}

void timer_untake(struct timer *timer, uint64_t taken)
{
    if (timer->taken == taken)
        return;
    while (timer->taken > taken)
        timer->tables->free[timer->free_count++] = timer_slot_at(timer, --timer->taken);
    timer->marks_head = taken > timer->recycled
                            ? timer->tables->slots[timer_slot_at(timer, taken - 1)].marks_end
                            : timer->marks_tail;
}

void timer_submitted(struct timer *timer)
{
    atomic_store_explicit(&timer->submitted, timer->taken, memory_order_release);
}

bool timer_wants_proof(const struct timer *timer)
{
    uint64_t unproven = timer->taken - timer->queue->completion->position;

    return unproven >= timer->slot_count / 2 || unproven >= CHEAP_SLOTS ||
           timer->marks_head != timer->marks_tail;
}
