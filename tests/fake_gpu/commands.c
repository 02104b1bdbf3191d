/* Command pools and command buffers. */
#include "internal.h"

static VkResult create_pool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkCommandPool *out)
{
    struct device *device = device_of(handle);
    VkCommandPoolCreateInfo real = *info;

    real.queueFamilyIndex = 0;
    real.flags &= ~VK_COMMAND_POOL_CREATE_PROTECTED_BIT;
    VkResult result = allocation_fails(device, info->pNext)
                          ? VK_ERROR_OUT_OF_HOST_MEMORY
                          : device->CreateCommandPool(handle, &real, allocator, out);
    if (result == VK_SUCCESS)
        device->live_objects++;
    return result;
}

static void clear(struct commands *commands)
{
    lock();
    if (commands->pending)
        fatal("command buffer %p is reset or freed while pending", commands->object.handle);
    unlock();
    while (commands->copies) {
        struct copy *copy = commands->copies;
        commands->copies = copy->next;
        copy_destroy(commands->device, copy);
    }
    commands->fills = 0;
    commands->hangs = false;
}

static void forget_if_in_pool(void *object, void *pool)
{
    struct commands *commands = object;

    if (commands->pool == pool) {
        clear(commands);
        object_destroy(commands);
    }
}

static void destroy_pool(VkDevice handle, VkCommandPool pool,
                         const VkAllocationCallbacks *allocator)
{
    if (!pool)
        return;

    struct device *device = device_of(handle);
    device->live_objects--;
    object_for_each(OBJECT_COMMANDS, forget_if_in_pool, pool);
    device->DestroyCommandPool(handle, pool, allocator);
}

static VkResult allocate_buffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                 VkCommandBuffer *out)
{
    struct device *device = device_of(handle);

    if (allocation_fails(device, info->pNext)) {
        memset(out, 0, info->commandBufferCount * sizeof(*out));
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    VkResult result = device->AllocateCommandBuffers(handle, info, out);
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; i++) {
        struct commands *commands = object_create(OBJECT_COMMANDS, out[i], sizeof(*commands));
        commands->device = device;
        commands->pool = info->commandPool;
        commands->level = info->level;
        commands->spared = chain_find(info->pNext, FAKE_GPU_STRUCTURE_TYPE_SPARE);
    }
    return result;
}

static void free_buffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                         const VkCommandBuffer *buffers)
{
    for (uint32_t i = 0; i < count; i++) {
        if (buffers[i])
            forget_if_in_pool(object_find(OBJECT_COMMANDS, buffers[i]), pool);
    }
    device_of(handle)->FreeCommandBuffers(handle, pool, count, buffers);
}

static VkResult begin(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
    struct device *device = device_of(handle);
    struct commands *commands = object_find(OBJECT_COMMANDS, handle);

    clear(commands);
    if (!commands->spared && allocation_fails(device, NULL))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    commands->usage = info->flags;
    if (info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT)
        device->simultaneous_use++;
    return device->BeginCommandBuffer(handle, info);
}

static VkResult end(VkCommandBuffer handle)
{
    struct commands *commands = object_find(OBJECT_COMMANDS, handle);
    VkResult result = commands->device->EndCommandBuffer(handle);

    if (!commands->spared && allocation_fails(commands->device, NULL))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    return result;
}

static void record_fill(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset,
                        VkDeviceSize size, uint32_t data)
{
    struct commands *commands = object_find(OBJECT_COMMANDS, handle);

    commands->fills++;
    commands->hangs |= data == FAKE_GPU_HANG;
    commands->device->CmdFillBuffer(handle, buffer, offset, size, data);
}

/* On a real GPU, a timestamp at an earlier stage need not wait for the batch's semaphores. */
static void record_timestamp(VkCommandBuffer handle, VkPipelineStageFlagBits stage,
                             VkQueryPool pool, uint32_t query)
{
    struct commands *commands = object_find(OBJECT_COMMANDS, handle);

    commands->device->timestamps++;
    if (!(stage & (VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT | VK_PIPELINE_STAGE_ALL_COMMANDS_BIT)))
        commands->device->early_timestamps++;
    commands->device->CmdWriteTimestamp(handle, stage, pool, query);
}

const struct hook commands_hooks[] = {
    HOOK(CmdWriteTimestamp, record_timestamp),
    HOOK(CreateCommandPool, create_pool),
    HOOK(DestroyCommandPool, destroy_pool),
    HOOK(AllocateCommandBuffers, allocate_buffers),
    HOOK(FreeCommandBuffers, free_buffers),
    HOOK(BeginCommandBuffer, begin),
    HOOK(EndCommandBuffer, end),
    HOOK(CmdFillBuffer, record_fill),
    {0},
};
