/* The lives of the game's command pools and buffers. */
#include <string.h>

#include "gpu_timing/mark.h"
#include "gpu_timing/region.h"
#include "gpu_timing/run.h"
#include "hooks/render_pass.h"

VkResult qprof_CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkCommandPool *made)
{
    struct device *device = device_from(handle);
    VkResult result = device->vk.CreateCommandPool(handle, info, allocator, made);

    if (result != VK_SUCCESS || command_pool_create(device, info, *made) ||
        command_buffers_may_go_unnoted(device))
        return result;
    device->vk.DestroyCommandPool(handle, *made, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void qprof_DestroyCommandPool(VkDevice handle, VkCommandPool pool,
                              const VkAllocationCallbacks *allocator)
{
    struct device *device = device_from(handle);

    command_pool_destroy(device, pool);
    device->vk.DestroyCommandPool(handle, pool, allocator);
}

VkResult qprof_AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                      VkCommandBuffer *buffers)
{
    struct device *device = device_from(handle);
    struct command_pool *pool = command_pool_from(device, info->commandPool);
    VkResult result = device->vk.AllocateCommandBuffers(handle, info, buffers);

    for (uint32_t i = 0; pool && result == VK_SUCCESS && i < info->commandBufferCount; i++) {
        if (command_buffer_create(device, pool, buffers[i], info->level) ||
            command_buffers_may_go_unnoted(device))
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
        command_buffer_destroy(device, command_buffer_from(device, buffers[i]));
    device->vk.FreeCommandBuffers(handle, pool, count, buffers);
}

/* Every way to reset a buffer leads here before it can be submitted again. */
VkResult qprof_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
    struct device *device = device_from(handle);
    struct command_buffer *buffer = command_buffer_from(device, handle);

    if (buffer) {
        command_buffer_begin(device, buffer, info->flags);
        buffer->runs = (struct runs){0};
        regions_begin_buffer(device, buffer);
        render_pass_begin_buffer(device, buffer, info);
    }
    return device->vk.BeginCommandBuffer(handle, info);
}

VkResult qprof_EndCommandBuffer(VkCommandBuffer handle)
{
    struct device *device = device_from(handle);
    struct command_buffer *buffer = command_buffer_from(device, handle);

    if (buffer)
        runs_end_buffer(device, buffer);
    return device->vk.EndCommandBuffer(handle);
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
    block_list_join(&device->timing->mark_queries, &buffer->to_reset, secondary->to_reset);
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

    if (buffer)
        runs_break(device, buffer);
    for (uint32_t i = 0; buffer && i < count; i++) {
        const struct command_buffer *secondary = command_buffer_from(device, secondaries[i]);
        if (secondary)
            absorb(device, buffer, secondary);
        else /* It may suspend a pass. */
            buffer->timed = false;
    }
    device->vk.CmdExecuteCommands(handle, count, secondaries);
}
