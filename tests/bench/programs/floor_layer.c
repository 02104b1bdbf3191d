/* The least that timing batches can cost: two clock reads for each submit, and two pre-recorded
 * command buffers with a timestamp each. It stores nothing and reads no result. It serves one
 * device at a time, whose queues are all of family 0.
 *
 * Every batch overwrites the same two times. With FLOOR_KEEPS=1 it does the least that would let
 * another thread save them: it takes turns among pairs of buffers, has each pair's times copied to
 * memory that it clears first, and puts each call in a ring. It still reads nothing, and never
 * makes sure that a pair is free. */
#define VK_NO_PROTOTYPES
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vk_layer.h>

#define MAX_BUFFERS 62
#define MAX_PAIRS 512
#define RING_CALLS (1 << 17)
#define CALL(name, ...) ((PFN_vk##name)next_device_proc(device, "vk" #name))(__VA_ARGS__)

struct call {
    int64_t begin_ns, end_ns;
    VkQueue queue;
    VkCommandBuffer first_buffer;
    VkFence fence;
    uint32_t pair;
    _Atomic uint32_t is_whole;
};

struct result {
    uint64_t ticks, available;
};

static VkInstance instance;
static VkDevice device;
static PFN_vkGetInstanceProcAddr next_instance_proc;
static PFN_vkGetDeviceProcAddr next_device_proc;
static PFN_vkQueueSubmit next_submit;
static PFN_vkQueueSubmit2 next_submit2;
static VkCommandPool command_pool;
static VkQueryPool query_pool;
static VkCommandBuffer all_ends[2 * MAX_PAIRS];
static uint32_t pair_count, next_pair;

static bool keeps;
static VkBuffer results_buffer;
static VkDeviceMemory results_memory;
static struct result *results;
static volatile struct call ring[RING_CALLS];
static _Atomic uint64_t ring_head;

/* Both kinds of the loader's structure have their function in the same place. */
static void *find_loader_info(const void *chain, VkStructureType type, VkLayerFunction function)
{
    VkLayerDeviceCreateInfo *item = (VkLayerDeviceCreateInfo *)chain;

    while (item->sType != type || item->function != function)
        item = (VkLayerDeviceCreateInfo *)item->pNext;
    return item;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkLayerInstanceCreateInfo *link = find_loader_info(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);

    next_instance_proc = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    VkResult result = ((PFN_vkCreateInstance)next_instance_proc(NULL, "vkCreateInstance"))(
        info, allocator, handle);
    instance = *handle;
    return result;
}

static VkResult map_results(VkPhysicalDevice physical)
{
    const VkMemoryPropertyFlags needed =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkBufferCreateInfo buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .size = sizeof(*results) * 2 * MAX_PAIRS,
                                       .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO};
    VkPhysicalDeviceMemoryProperties kinds;
    VkMemoryRequirements needs;

    if (CALL(CreateBuffer, device, &buffer, NULL, &results_buffer))
        return VK_ERROR_INITIALIZATION_FAILED;
    CALL(GetBufferMemoryRequirements, device, results_buffer, &needs);
    ((PFN_vkGetPhysicalDeviceMemoryProperties)next_instance_proc(
        instance, "vkGetPhysicalDeviceMemoryProperties"))(physical, &kinds);
    /* The spec promises such a type. */
    while (!(needs.memoryTypeBits >> memory.memoryTypeIndex & 1) ||
           (kinds.memoryTypes[memory.memoryTypeIndex].propertyFlags & needed) != needed)
        memory.memoryTypeIndex++;
    memory.allocationSize = needs.size;
    if (CALL(AllocateMemory, device, &memory, NULL, &results_memory) ||
        CALL(BindBufferMemory, device, results_buffer, results_memory, 0))
        return VK_ERROR_INITIALIZATION_FAILED;
    return CALL(MapMemory, device, results_memory, 0, VK_WHOLE_SIZE, 0, (void **)&results);
}

static void copy_results(VkCommandBuffer end, uint32_t first)
{
    const VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_HOST_READ_BIT};

    CALL(CmdCopyQueryPoolResults, end, query_pool, first, 2, results_buffer,
         first * sizeof(*results), sizeof(*results),
         VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT | VK_QUERY_RESULT_WAIT_BIT);
    CALL(CmdPipelineBarrier, end, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
         &to_host, 0, NULL, 0, NULL);
}

static VkResult record_ends(PFN_vkSetDeviceLoaderData set_loader_data)
{
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    const VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                           .queryCount = 2 * pair_count};
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                            .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    VkCommandBufferAllocateInfo buffers = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandBufferCount = 2 * pair_count};

    if (CALL(CreateCommandPool, device, &pool, NULL, &command_pool) ||
        CALL(CreateQueryPool, device, &queries, NULL, &query_pool))
        return VK_ERROR_INITIALIZATION_FAILED;
    buffers.commandPool = command_pool;
    if (CALL(AllocateCommandBuffers, device, &buffers, all_ends))
        return VK_ERROR_INITIALIZATION_FAILED;

    for (uint32_t i = 0; i < 2 * pair_count; i++) {
        VkCommandBuffer end = all_ends[i];
        if (set_loader_data(device, end) || CALL(BeginCommandBuffer, end, &begin))
            return VK_ERROR_INITIALIZATION_FAILED;
        if (i % 2 == 0)
            CALL(CmdResetQueryPool, end, query_pool, i, 2);
        CALL(CmdWriteTimestamp, end, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query_pool, i);
        if (keeps && i % 2)
            copy_results(end, i - 1);
        if (CALL(EndCommandBuffer, end))
            return VK_ERROR_INITIALIZATION_FAILED;
    }
    return VK_SUCCESS;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    VkLayerDeviceCreateInfo *link = find_loader_info(info->pNext, type, VK_LAYER_LINK_INFO);
    VkLayerDeviceCreateInfo *callback =
        find_loader_info(info->pNext, type, VK_LOADER_DATA_CALLBACK);

    next_device_proc = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    VkResult result = ((PFN_vkCreateDevice)next_instance_proc(instance, "vkCreateDevice"))(
        physical, info, allocator, handle);
    if (result != VK_SUCCESS)
        return result;
    device = *handle;
    next_submit = (PFN_vkQueueSubmit)next_device_proc(device, "vkQueueSubmit");
    next_submit2 = (PFN_vkQueueSubmit2)next_device_proc(device, "vkQueueSubmit2");

    keeps = getenv("FLOOR_KEEPS");
    pair_count = keeps ? MAX_PAIRS : 1;
    /* No submit is to take a page fault. */
    for (size_t i = 0; keeps && i < RING_CALLS; i++)
        ring[i].pair = 0;
    if (keeps && map_results(physical))
        return VK_ERROR_INITIALIZATION_FAILED;
    return record_ends(callback->u.pfnSetDeviceLoaderData);
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    CALL(DestroyCommandPool, handle, command_pool, NULL);
    CALL(DestroyQueryPool, handle, query_pool, NULL);
    CALL(DestroyBuffer, handle, results_buffer, NULL);
    CALL(FreeMemory, handle, results_memory, NULL);
    CALL(DestroyDevice, handle, allocator);
}

static int64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void keep_call(int64_t begin_ns, VkQueue queue, VkCommandBuffer first_buffer, VkFence fence)
{
    int64_t end_ns = now_ns();

    if (!keeps)
        return;

    volatile struct call *call = &ring[ring_head++ % RING_CALLS];
    call->begin_ns = begin_ns;
    call->end_ns = end_ns;
    call->queue = queue;
    call->first_buffer = first_buffer;
    call->fence = fence;
    call->pair = next_pair;
    atomic_store_explicit(&call->is_whole, true, memory_order_release);
}

static const VkCommandBuffer *take_pair(void)
{
    next_pair = next_pair + 1 < pair_count ? next_pair + 1 : 0;
    if (keeps)
        memset(&results[2 * (size_t)next_pair], 0, 2 * sizeof(*results));
    return &all_ends[2 * (size_t)next_pair];
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
    uint32_t inner = count == 1 ? infos->commandBufferCount : 0;
    VkCommandBuffer buffers[MAX_BUFFERS + 2];
    VkSubmitInfo own;
    int64_t begin_ns = now_ns();

    if (inner && inner <= MAX_BUFFERS) {
        const VkCommandBuffer *ends = take_pair();
        buffers[0] = ends[0];
        for (uint32_t i = 0; i < inner; i++)
            buffers[i + 1] = infos->pCommandBuffers[i];
        buffers[inner + 1] = ends[1];
        own = *infos;
        own.commandBufferCount = inner + 2;
        own.pCommandBuffers = buffers;
        infos = &own;
    }
    VkResult result = next_submit(queue, count, infos, fence);
    keep_call(begin_ns, queue, infos == &own ? buffers[1] : NULL, fence);
    return result;
}

static VkResult submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos, VkFence fence)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO;
    uint32_t inner = count == 1 ? infos->commandBufferInfoCount : 0;
    VkCommandBufferSubmitInfo buffers[MAX_BUFFERS + 2];
    VkSubmitInfo2 own;
    int64_t begin_ns = now_ns();

    if (inner && inner <= MAX_BUFFERS) {
        const VkCommandBuffer *ends = take_pair();
        buffers[0] = (VkCommandBufferSubmitInfo){type, NULL, ends[0], 0};
        for (uint32_t i = 0; i < inner; i++)
            buffers[i + 1] = infos->pCommandBufferInfos[i];
        buffers[inner + 1] = (VkCommandBufferSubmitInfo){type, NULL, ends[1], 0};
        own = *infos;
        own.commandBufferInfoCount = inner + 2;
        own.pCommandBufferInfos = buffers;
        infos = &own;
    }
    VkResult result = next_submit2(queue, count, infos, fence);
    keep_call(begin_ns, queue, infos == &own ? buffers[1].commandBuffer : NULL, fence);
    return result;
}

static PFN_vkVoidFunction device_proc(VkDevice handle, const char *name)
{
    if (!strcmp(name, "vkGetDeviceProcAddr"))
        return (PFN_vkVoidFunction)device_proc;
    if (!strcmp(name, "vkDestroyDevice"))
        return (PFN_vkVoidFunction)destroy_device;
    if (!strcmp(name, "vkQueueSubmit"))
        return (PFN_vkVoidFunction)submit;
    if (!strcmp(name, "vkQueueSubmit2") && next_submit2)
        return (PFN_vkVoidFunction)submit2;
    return next_device_proc(handle, name);
}

static PFN_vkVoidFunction instance_proc(VkInstance handle, const char *name)
{
    if (!strcmp(name, "vkGetInstanceProcAddr"))
        return (PFN_vkVoidFunction)instance_proc;
    if (!strcmp(name, "vkCreateInstance"))
        return (PFN_vkVoidFunction)create_instance;
    if (!strcmp(name, "vkCreateDevice"))
        return (PFN_vkVoidFunction)create_device;
    return next_instance_proc ? next_instance_proc(handle, name) : NULL;
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = instance_proc;
    interface->pfnGetDeviceProcAddr = device_proc;
    return VK_SUCCESS;
}
