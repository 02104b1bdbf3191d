/* Turns lavapipe's timestamps into our ticks, wherever they can be read. */
#include "internal.h"

#include <unistd.h>

#define RAW_FLAGS (VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
#define RAW_STRIDE (2 * sizeof(uint64_t))
#define POLL_US 200

struct query_pool {
    struct object object;
    VkQueryType type;
};

static VkResult create_pool(VkDevice handle, const VkQueryPoolCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkQueryPool *out)
{
    struct device *device = device_of(handle);
    VkResult result = allocation_fails(device, info->pNext)
                          ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                          : device->CreateQueryPool(handle, info, allocator, out);

    if (result == VK_SUCCESS) {
        struct query_pool *pool = object_create(OBJECT_QUERY_POOL, *out, sizeof(*pool));
        pool->type = info->queryType;
        device->live_objects++;
    }
    return result;
}

static void destroy_pool(VkDevice handle, VkQueryPool pool, const VkAllocationCallbacks *allocator)
{
    if (!pool)
        return;

    struct device *device = device_of(handle);
    device->live_objects--;
    object_destroy(object_find(OBJECT_QUERY_POOL, pool));
    device->DestroyQueryPool(handle, pool, allocator);
}

static bool holds_timestamps(VkQueryPool handle)
{
    const struct query_pool *pool = object_find(OBJECT_QUERY_POOL, handle);

    return pool->type == VK_QUERY_TYPE_TIMESTAMP;
}

static void store(void *result, unsigned index, uint64_t value, VkQueryResultFlags flags)
{
    if (flags & VK_QUERY_RESULT_64_BIT)
        __atomic_store_n((uint64_t *)result + index, value, __ATOMIC_RELEASE);
    else
        __atomic_store_n((uint32_t *)result + index, (uint32_t)value, __ATOMIC_RELEASE);
}

static void store_result(void *result, const uint64_t raw[2], VkQueryResultFlags flags)
{
    if (raw[1])
        store(result, 0, flags & FAKE_GPU_QUERY_RESULT_TRUE_NS ? raw[0] : clock_ticks(raw[0]),
              flags);
    if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
        store(result, 1, raw[1], flags);
}

/* lavapipe waits here for its queue to idle, which counts as a use of that queue. */
static VkResult get_real_results(struct device *device, VkQueryPool pool, uint32_t first,
                                 uint32_t count, size_t size, void *data, VkDeviceSize stride,
                                 VkQueryResultFlags flags)
{
    pthread_mutex_lock(&device->real_queue_lock);
    VkResult result =
        device->GetQueryPoolResults(device->handle, pool, first, count, size, data, stride, flags);
    pthread_mutex_unlock(&device->real_queue_lock);
    return result;
}

static VkResult get_results(VkDevice handle, VkQueryPool pool, uint32_t first, uint32_t count,
                            size_t size, void *data, VkDeviceSize stride, VkQueryResultFlags flags)
{
    struct device *device = device_of(handle);
    VkResult result = VK_SUCCESS;

    if (flags & VK_QUERY_RESULT_WAIT_BIT)
        device->waits++;
    if (!holds_timestamps(pool))
        return get_real_results(device, pool, first, count, size, data, stride, flags);

    for (uint32_t i = 0; i < count; i++) {
        uint64_t raw[2] = {monotonic_ns(), settings.instant};
        while (!settings.instant) {
            if (device->lost)
                return VK_ERROR_DEVICE_LOST;
            get_real_results(device, pool, first + i, 1, RAW_STRIDE, raw, RAW_STRIDE, RAW_FLAGS);
            if (raw[1] || !(flags & VK_QUERY_RESULT_WAIT_BIT))
                break;
            usleep(POLL_US);
        }
        store_result((char *)data + i * stride, raw, flags);
        if (!raw[1])
            result = VK_NOT_READY;
    }
    return result;
}

static void create_staging(struct device *device, struct copy *copy)
{
    const VkBufferCreateInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = copy->count * RAW_STRIDE,
        .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    VkMemoryRequirements requirements;

    if (device->CreateBuffer(device->handle, &buffer, NULL, &copy->staging))
        fatal("cannot make a staging buffer");
    device->GetBufferMemoryRequirements(device->handle, copy->staging, &requirements);

    const VkMemoryAllocateInfo memory = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = requirements.size,
    };
    if (device->AllocateMemory(device->handle, &memory, NULL, &copy->staging_memory) ||
        device->BindBufferMemory(device->handle, copy->staging, copy->staging_memory, 0) ||
        device->MapMemory(device->handle, copy->staging_memory, 0, VK_WHOLE_SIZE, 0,
                          (void **)&copy->staged))
        fatal("cannot give a staging buffer memory");
}

static void record_copy(VkCommandBuffer handle, VkQueryPool pool, uint32_t first, uint32_t count,
                        VkBuffer target, VkDeviceSize offset, VkDeviceSize stride,
                        VkQueryResultFlags flags)
{
    struct commands *commands = object_find(OBJECT_COMMANDS, handle);
    struct device *device = commands->device;

    if (!holds_timestamps(pool)) {
        device->CmdCopyQueryPoolResults(handle, pool, first, count, target, offset, stride, flags);
        return;
    }
    device->query_copies++;
    if (commands->level != VK_COMMAND_BUFFER_LEVEL_PRIMARY)
        fatal("cannot copy timestamps in a secondary command buffer");

    struct copy *copy = allocate(1, sizeof(*copy)), **last = &commands->copies;
    *copy = (struct copy){
        .target = target, .offset = offset, .stride = stride, .flags = flags, .count = count};
    while (*last)
        last = &(*last)->next;
    *last = copy;
    create_staging(device, copy);
    device->CmdCopyQueryPoolResults(handle, pool, first, count, copy->staging, 0, RAW_STRIDE,
                                    RAW_FLAGS | (flags & VK_QUERY_RESULT_WAIT_BIT));
}

void copy_deliver(struct device *device, const struct copy *copy)
{
    char *target = (char *)buffer_address(device, copy->target) + copy->offset;
    const uint64_t now[2] = {monotonic_ns(), 1};

    for (uint32_t i = 0; i < copy->count; i++) {
        const uint64_t *raw = settings.instant ? now : &copy->staged[2 * i];
        if (!raw[1] && (copy->flags & VK_QUERY_RESULT_WAIT_BIT))
            fatal("a copy waits for a timestamp that was never written, which hangs a real GPU");
        store_result(target + i * copy->stride, raw, copy->flags);
    }
}

void copy_destroy(struct device *device, struct copy *copy)
{
    device->DestroyBuffer(device->handle, copy->staging, NULL);
    device->FreeMemory(device->handle, copy->staging_memory, NULL);
    free(copy);
}

const struct hook query_hooks[] = {
    HOOK(CreateQueryPool, create_pool),
    HOOK(DestroyQueryPool, destroy_pool),
    HOOK(GetQueryPoolResults, get_results),
    HOOK(CmdCopyQueryPoolResults, record_copy),
    {0},
};
