#include "command_buffer.h"

#include <stdlib.h>

#include "mark.h"
#include "object.h"
#include "queue.h"
#include "render_pass.h"

struct command_pool {
    struct command_buffer *buffers;
    bool timed;
    bool single_queue; /* the device has one queue of this family */
};

VkResult qprof_CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkCommandPool *made)
{
    struct device *device = device_from(handle);
    VkResult result = device->vk.CreateCommandPool(handle, info, allocator, made);
    struct command_pool *pool = result == VK_SUCCESS ? calloc(1, sizeof(*pool)) : NULL;
    uint32_t queue_count = 0;

    if (!pool)
        return result;
    for (const struct queue *queue = device->queues; queue < device->queues + device->queue_count;
         queue++) {
        if (queue->family == info->queueFamilyIndex && !queue_count++)
            pool->timed = queue_copies_queries(queue) && queue_timing(queue) == SB_TIMED &&
                          !(info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT);
    }
    pool->single_queue = queue_count == 1;
    if (!handle_map_set(&device->command_pools, HANDLE_BITS(*made), POINTER_BITS(pool)))
        free(pool);
    return result;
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
    array_finish(&buffer->blocks);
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

static void create_buffer(struct device *device, struct command_pool *pool, VkCommandBuffer handle,
                          VkCommandBufferLevel level)
{
    struct command_buffer *buffer = calloc(1, sizeof(*buffer));

    if (!buffer ||
        !handle_map_set(&device->command_buffers, POINTER_BITS(handle), POINTER_BITS(buffer))) {
        free(buffer);
        return;
    }
    buffer->pool = pool;
    buffer->handle = handle;
    buffer->secondary = level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    buffer->next = pool->buffers;
    if (buffer->next)
        buffer->next->previous = buffer;
    pool->buffers = buffer;
}

VkResult qprof_AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                      VkCommandBuffer *buffers)
{
    struct device *device = device_from(handle);
    struct command_pool *pool =
        handle_map_get(&device->command_pools, HANDLE_BITS(info->commandPool));
    VkResult result = device->vk.AllocateCommandBuffers(handle, info, buffers);

    for (uint32_t i = 0; pool && result == VK_SUCCESS && i < info->commandBufferCount; i++)
        create_buffer(device, pool, buffers[i], info->level);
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

/* A query must be reset between two writes. The layer can do that between two runs of a primary on
 * one queue, but not inside a primary or against another queue. */
static bool can_be_timed(const struct device *device, const struct command_buffer *buffer)
{
    if (!buffer->pool->timed || device->lost_view_count)
        return false;
    return !buffer->simultaneous || (!buffer->secondary && buffer->pool->single_queue);
}

/* Every way to reset a buffer leads here before it can be submitted again. */
VkResult qprof_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
    struct device *device = device_from(handle);
    struct command_buffer *buffer = command_buffer_from(device, handle);

    if (buffer) {
        buffer->marks.size = buffer->queries.size = buffer->blocks.size = 0;
        buffer->own_blocks_used = buffer->next_query = buffer->block_end = 0;
        buffer->simultaneous = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
        buffer->timed = can_be_timed(device, buffer);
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
    if (array_reserve(&buffer->marks, secondary->marks.size) &&
        array_reserve(&buffer->queries, secondary->queries.size) &&
        array_reserve(&buffer->blocks, secondary->blocks.size)) {
        array_put(&buffer->marks, secondary->marks.bytes, secondary->marks.size);
        array_put(&buffer->queries, secondary->queries.bytes, secondary->queries.size);
        array_put(&buffer->blocks, secondary->blocks.bytes, secondary->blocks.size);
    }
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
    }
    device->vk.CmdExecuteCommands(handle, count, secondaries);
}

void command_buffers_reset_queries(struct device *device, const VkCommandBuffer *buffers,
                                   uint32_t count, VkCommandBuffer commands)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct command_buffer *buffer = command_buffer_from(device, buffers[i]);
        size_t block_count = buffer ? array_count(&buffer->blocks, uint32_t) : 0;

        for (size_t j = 0; j < block_count; j++) {
            struct mark_query block =
                mark_queries_locate(&device->mark_queries, ((uint32_t *)buffer->blocks.bytes)[j]);
            /* VUID-vkResetQueryPool-firstQuery-02741: a simultaneous buffer may still be running.
             */
            if (commands)
                device->vk.CmdResetQueryPool(commands, block.pool, block.index, MARK_BLOCK_SIZE);
            else if (device->ResetQueryPool && !buffer->simultaneous)
                device->ResetQueryPool(device->handle, block.pool, block.index, MARK_BLOCK_SIZE);
        }
    }
}
