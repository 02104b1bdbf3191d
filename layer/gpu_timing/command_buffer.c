#include "gpu_timing/command_buffer.h"

#include <stdlib.h>

#include "calls/object.h"
#include "common/clock.h"
#include "dispatch/queue.h"

struct command_pool {
    struct command_buffer *buffers;
    bool timed;
    bool video;
    bool single_queue; /* the device has one queue of this family */
};

static bool settle_secondary_resets(struct device *device, enum secondary_resets wanted)
{
    enum secondary_resets settled = device->timing->secondary_resets;

    if (settled == SECONDARY_RESETS_UNSETTLED)
        atomic_compare_exchange_strong(&device->timing->secondary_resets, &settled, wanted);
    return device->timing->secondary_resets == wanted;
}

bool command_buffers_may_go_unnoted(struct device *device)
{
    return settle_secondary_resets(device, SECONDARY_RESETS_OWN);
}

bool command_pool_create(struct device *device, const VkCommandPoolCreateInfo *info,
                         VkCommandPool handle)
{
    struct command_pool *pool = calloc(1, sizeof(*pool));
    uint32_t queue_count = 0;

    if (!pool ||
        !handle_map_set(&device->timing->command_pools, HANDLE_BITS(handle), POINTER_BITS(pool))) {
        free(pool);
        return false;
    }
    queue_foreach (queue, device) {
        if (queue->family != info->queueFamilyIndex || queue_count++)
            continue;
        pool->timed = queue_has_query_commands(queue) && queue_timing(queue) == SB_TIMED &&
                      !(info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT);
        pool->video =
            queue->capabilities & (VK_QUEUE_VIDEO_DECODE_BIT_KHR | QUEUE_VIDEO_ENCODE_BIT);
    }
    pool->single_queue = queue_count == 1;
    return true;
}

void command_buffer_destroy(struct device *device, struct command_buffer *buffer)
{
    if (!buffer)
        return;
    *(buffer->previous ? &buffer->previous->next : &buffer->pool->buffers) = buffer->next;
    if (buffer->next)
        buffer->next->previous = buffer->previous;
    handle_map_remove(&device->timing->command_buffers, POINTER_BITS(buffer->handle));

    /* So that the name does not pass to the handle's next owner. */
    if (buffer->named)
        object_event(device, VK_OBJECT_TYPE_COMMAND_BUFFER, POINTER_BITS(buffer->handle),
                     SB_OBJECT_DESTROYED);
    budget_release(&device->timing->budget, &buffer->account);
    mark_queries_return(&device->timing->mark_queries, buffer->own_blocks.bytes,
                        array_count(&buffer->own_blocks, uint32_t));
    array_finish(&buffer->marks);
    array_finish(&buffer->queries);
    array_finish(&buffer->own_blocks);
    free(buffer);
}

static void destroy_pool(void *data, void *device)
{
    struct command_pool *pool = data;

    if (!pool)
        return;
    for (struct command_buffer *buffer = pool->buffers, *next; buffer; buffer = next) {
        next = buffer->next;
        command_buffer_destroy(device, buffer);
    }
    free(pool);
}

void command_pools_finish(struct device *device)
{
    handle_map_visit(&device->timing->command_pools, destroy_pool, device);
}

void command_pool_destroy(struct device *device, VkCommandPool handle)
{
    destroy_pool(command_pool_from(device, handle), device);
    handle_map_remove(&device->timing->command_pools, HANDLE_BITS(handle));
}

bool command_buffer_create(struct device *device, struct command_pool *pool, VkCommandBuffer handle,
                           VkCommandBufferLevel level)
{
    struct command_buffer *buffer = calloc(1, sizeof(*buffer));

    if (!buffer || !handle_map_set(&device->timing->command_buffers, POINTER_BITS(handle),
                                   POINTER_BITS(buffer))) {
        free(buffer);
        return false;
    }
    buffer->pool = pool;
    buffer->handle = handle;
    buffer->secondary = level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    buffer->next = pool->buffers;
    if (buffer->next)
        buffer->next->previous = buffer;
    pool->buffers = buffer;
    return true;
}

/* VUID-vkResetQueryPool-firstQuery-02741: a simultaneous buffer may still be running. */
static bool submit_can_reset(struct device *device, const struct command_buffer *buffer)
{
    return device->ResetQueryPool && !buffer->simultaneous &&
           (!buffer->secondary || settle_secondary_resets(device, SECONDARY_RESETS_AT_SUBMIT));
}

/* A result must be fetched before its query is reset. The layer can do that between two runs of a
 * primary on one queue, but not inside a primary or against another queue. No reset may be in a
 * video coding scope, and the layer does not follow those. */
static bool can_be_timed(const struct command_buffer *buffer)
{
    if (!buffer->pool->timed || (buffer->resets_itself && buffer->pool->video))
        return false;
    return !buffer->simultaneous || (!buffer->secondary && buffer->pool->single_queue);
}

void command_buffer_begin(struct device *device, struct command_buffer *buffer,
                          VkCommandBufferUsageFlags flags)
{
    buffer->marks.size = buffer->queries.size = 0;
    buffer->own_blocks_ready = buffer->own_blocks_used = 0;
    buffer->next_query = buffer->block_end = 0;
    buffer->to_reset = (struct block_list){0};
    buffer->simultaneous = flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    buffer->resets_itself = !submit_can_reset(device, buffer);
    buffer->timed = can_be_timed(buffer);
    budget_begin(&device->timing->budget, &buffer->account,
                 flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
}

void command_buffers_submitted(struct device *device, const VkCommandBuffer *buffers,
                               uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        struct command_buffer *buffer = command_buffer_from(device, buffers[i]);
        if (buffer &&
            (atomic_exchange(&buffer->regions.was_submitted, true) || buffer->account.may_last))
            budget_repeat(&device->timing->budget, buffer->regions.cost_ns);
    }
    budget_submitted(&device->timing->budget, now_ns());
}

void command_buffers_reset_queries(struct device *device, const VkCommandBuffer *buffers,
                                   uint32_t count, VkCommandBuffer commands)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct command_buffer *buffer = command_buffer_from(device, buffers[i]);
        if (buffer)
            block_list_reset(&device->timing->mark_queries, buffer->to_reset, commands);
    }
}
