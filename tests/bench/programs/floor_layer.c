/* The least that timing batches can cost: two clock reads for each submit, and two pre-recorded
 * command buffers with a timestamp each. It stores nothing and reads no result. It serves one
 * device at a time, whose queues are all of family 0.
 *
 * Every batch overwrites the same two times. With FLOOR_PAIRS=N it takes turns among that many
 * pairs, as a layer must that wants the times of N batches in flight. */
#define VK_NO_PROTOTYPES
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vk_layer.h>

#define MAX_BUFFERS 62
#define MAX_PAIRS 1024
#define CALL(name, ...) ((PFN_vk##name)next_device_proc(device, "vk" #name))(__VA_ARGS__)

static VkInstance instance;
static VkDevice device;
static PFN_vkGetInstanceProcAddr next_instance_proc;
static PFN_vkGetDeviceProcAddr next_device_proc;
static PFN_vkQueueSubmit next_submit;
static PFN_vkQueueSubmit2 next_submit2;
static VkCommandPool command_pool;
static VkQueryPool query_pool;
static VkCommandBuffer all_ends[2 * MAX_PAIRS];
static uint32_t pair_count = 1, next_pair;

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

    const char *pairs = getenv("FLOOR_PAIRS");
    pair_count = pairs ? (uint32_t)strtoul(pairs, NULL, 10) : 1;
    if (!pair_count || pair_count > MAX_PAIRS)
        return VK_ERROR_INITIALIZATION_FAILED;
    return record_ends(callback->u.pfnSetDeviceLoaderData);
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    CALL(DestroyCommandPool, handle, command_pool, NULL);
    CALL(DestroyQueryPool, handle, query_pool, NULL);
    CALL(DestroyDevice, handle, allocator);
}

static void read_clock(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
}

static const VkCommandBuffer *take_pair(void)
{
    next_pair = next_pair + 1 < pair_count ? next_pair + 1 : 0;
    return &all_ends[2 * (size_t)next_pair];
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
    uint32_t inner = count == 1 ? infos->commandBufferCount : 0;
    VkCommandBuffer buffers[MAX_BUFFERS + 2];
    VkSubmitInfo own;

    read_clock();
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
    read_clock();
    return result;
}

static VkResult submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos, VkFence fence)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO;
    uint32_t inner = count == 1 ? infos->commandBufferInfoCount : 0;
    VkCommandBufferSubmitInfo buffers[MAX_BUFFERS + 2];
    VkSubmitInfo2 own;

    read_clock();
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
    read_clock();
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
