#include "command_buffer.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "mark.h"
#include "object.h"
#include "queue.h"
#include "region.h"
#include "render_pass.h"

struct command_pool {
    struct command_buffer *buffers;
    bool timed;
    bool video;
    bool single_queue; /* the device has one queue of this family */
};

static bool settle_secondary_resets(struct device *device, enum secondary_resets wanted)
{
    enum secondary_resets settled = device->secondary_resets;

    if (settled == SECONDARY_RESETS_UNSETTLED)
        atomic_compare_exchange_strong(&device->secondary_resets, &settled, wanted);
    return device->secondary_resets == wanted;
}

/* No submit could find the secondaries of a buffer that the layer has no memory to note. So they
 * must all reset their own queries, and if it is too late for that, the buffer cannot be made. */
static bool may_go_unnoted(struct device *device)
{
    return settle_secondary_resets(device, SECONDARY_RESETS_OWN);
}

static bool create_pool(struct device *device, const VkCommandPoolCreateInfo *info,
                        VkCommandPool handle)
{
    struct command_pool *pool = calloc(1, sizeof(*pool));
    uint32_t queue_count = 0;

    if (!pool || !handle_map_set(&device->command_pools, HANDLE_BITS(handle), POINTER_BITS(pool))) {
        free(pool);
        return false;
    }
    for (const struct queue *queue = device->queues; queue < device->queues + device->queue_count;
         queue++) {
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

VkResult qprof_CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkCommandPool *made)
{
    struct device *device = device_from(handle);
    VkResult result = device->vk.CreateCommandPool(handle, info, allocator, made);

    if (result != VK_SUCCESS || create_pool(device, info, *made) || may_go_unnoted(device))
        return result;
    device->vk.DestroyCommandPool(handle, *made, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

static void destroy_buffer(struct device *device, struct command_buffer *buffer)
{
    if (!buffer)
        return;
    *(buffer->previous ? &buffer->previous->next : &buffer->pool->buffers) = buffer->next;
    if (buffer->next)
        buffer->next->previous = buffer->previous;
    handle_map_remove(&device->command_buffers, POINTER_BITS(buffer->handle));

    /* So that the name does not pass to the handle's next owner. */
    if (buffer->named)
        object_event(device, VK_OBJECT_TYPE_COMMAND_BUFFER, POINTER_BITS(buffer->handle),
                     SB_OBJECT_DESTROYED);
    mark_queries_return(&device->mark_queries, buffer->own_blocks.bytes,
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
        destroy_buffer(device, buffer);
    }
    free(pool);
}

void command_pools_finish(struct device *device)
{
    handle_map_visit(&device->command_pools, destroy_pool, device);
}

void qprof_DestroyCommandPool(VkDevice handle, VkCommandPool pool,
                              const VkAllocationCallbacks *allocator)
{
    struct device *device = device_from(handle);

    destroy_pool(handle_map_get(&device->command_pools, HANDLE_BITS(pool)), device);
    handle_map_remove(&device->command_pools, HANDLE_BITS(pool));
    device->vk.DestroyCommandPool(handle, pool, allocator);
}

static bool create_buffer(struct device *device, struct command_pool *pool, VkCommandBuffer handle,
                          VkCommandBufferLevel level)
{
    struct command_buffer *buffer = calloc(1, sizeof(*buffer));

    if (!buffer ||
        !handle_map_set(&device->command_buffers, POINTER_BITS(handle), POINTER_BITS(buffer))) {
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

VkResult qprof_AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                      VkCommandBuffer *buffers)
{
    struct device *device = device_from(handle);
    struct command_pool *pool =
        handle_map_get(&device->command_pools, HANDLE_BITS(info->commandPool));
    VkResult result = device->vk.AllocateCommandBuffers(handle, info, buffers);

    for (uint32_t i = 0; pool && result == VK_SUCCESS && i < info->commandBufferCount; i++) {
        if (create_buffer(device, pool, buffers[i], info->level) || may_go_unnoted(device))
            continue;
        qprof_FreeCommandBuffers(handle, info->commandPool, info->commandBufferCount, buffers);
        memset(buffers, 0, info->commandBufferCount * sizeof(*buffers));
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    return result;
}

void qprof_FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                              const VkCommandBuffer *buffers)
{
    struct device *device = device_from(handle);

    for (uint32_t i = 0; i < count; i++)
        destroy_buffer(device, command_buffer_from(device, buffers[i]));
    device->vk.FreeCommandBuffers(handle, pool, count, buffers);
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

/* Every way to reset a buffer leads here before it can be submitted again. */
VkResult qprof_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
    struct device *device = device_from(handle);
    struct command_buffer *buffer = command_buffer_from(device, handle);

    if (buffer) {
        buffer->marks.size = buffer->queries.size = 0;
        buffer->own_blocks_ready = buffer->own_blocks_used = 0;
        buffer->next_query = buffer->block_end = 0;
        buffer->to_reset = (struct block_list){0};
        buffer->simultaneous = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
        buffer->resets_itself = !submit_can_reset(device, buffer);
        buffer->timed = can_be_timed(buffer);
        if (!buffer->secondary && !(info->flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT))
            budget_begin_lasting(&device->budget);
        regions_begin_buffer(device, buffer);
        render_pass_begin_buffer(device, buffer, info);
    }
    return device->vk.BeginCommandBuffer(handle, info);
}

static void absorb(struct device *device, struct command_buffer *buffer,
                   const struct command_buffer *secondary)
{
    if (secondary->resumes)
        marks_before_resume(buffer);
    else if (!secondary->may_resume)
        marks_before_action(device, buffer);
    regions_absorb(device, buffer, secondary);
    if (array_reserve(&buffer->marks, secondary->marks.size) &&
        array_reserve(&buffer->queries, secondary->queries.size)) {
        budget_probe_append(&buffer->probe, secondary->probe, command_buffer_timed_marks(buffer));
        array_put(&buffer->marks, secondary->marks.bytes, secondary->marks.size);
        array_put(&buffer->queries, secondary->queries.bytes, secondary->queries.size);
    }
    /* A secondary with any to reset is not simultaneous, so it is in no other valid buffer, and
     * this one cannot be submitted while it runs (VUID-vkQueueSubmit-pCommandBuffers-00073). */
    block_list_join(&device->mark_queries, &buffer->to_reset, secondary->to_reset);
    /* Its work, if it has any, is of a kind that the layer does not see. */
    buffer->waiting_marks = buffer->marks.size;
    if (secondary->has_passes && !buffer->in_pass) {
        buffer->has_passes = true;
        buffer->suspended = secondary->suspended;
    }
}

void qprof_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                              const VkCommandBuffer *secondaries)
{
    struct device *device = device_from(handle);
    struct command_buffer *buffer = command_buffer_from(device, handle);

    for (uint32_t i = 0; buffer && i < count; i++) {
        const struct command_buffer *secondary = command_buffer_from(device, secondaries[i]);
        if (secondary)
            absorb(device, buffer, secondary);
        else /* It may suspend a pass. */
            buffer->timed = false;
    }
    device->vk.CmdExecuteCommands(handle, count, secondaries);
}

void command_buffers_submitted(struct device *device, const VkCommandBuffer *buffers,
                               uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        struct command_buffer *buffer = command_buffer_from(device, buffers[i]);
        if (buffer && atomic_exchange(&buffer->regions.was_submitted, true))
            budget_repeat(&device->budget, buffer->regions.cost_ns);
    }
    budget_submitted(&device->budget, now_ns());
}

void command_buffers_reset_queries(struct device *device, const VkCommandBuffer *buffers,
                                   uint32_t count, VkCommandBuffer commands)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct command_buffer *buffer = command_buffer_from(device, buffers[i]);
        if (buffer)
            block_list_reset(device, buffer->to_reset, commands);
    }
}
