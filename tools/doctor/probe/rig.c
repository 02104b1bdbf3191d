#include "doctor/probe/rig.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "doctor/probe/protocol.h"

#define MAX_EXTENSIONS 1024

void probe_check(VkResult result, const char *call)
{
    if (result >= 0)
        return;
    fprintf(stderr, PROBE_ERROR_LINE "%.*s failed with VkResult %d\n", (int)strcspn(call, "("),
            call, result);
    exit(EXIT_FAILURE);
}

static bool has_extension(VkPhysicalDevice gpu, const char *name)
{
    static VkExtensionProperties extensions[MAX_EXTENSIONS];
    uint32_t count = MAX_EXTENSIONS;

    CHECK(vkEnumerateDeviceExtensionProperties(gpu, NULL, &count, extensions));
    while (count && strcmp(extensions[count - 1].extensionName, name) != 0)
        count--;
    return count;
}

static void create_device(struct rig *rig, VkPhysicalDevice gpu, uint32_t family)
{
    static const char *const calibrations[][2] = {
        {"VK_EXT_calibrated_timestamps", "vkGetCalibratedTimestampsEXT"},
        {"VK_KHR_calibrated_timestamps", "vkGetCalibratedTimestampsKHR"},
    };
    const char *const *calibration = has_extension(gpu, calibrations[0][0])   ? calibrations[0]
                                     : has_extension(gpu, calibrations[1][0]) ? calibrations[1]
                                                                              : NULL;
    const VkPhysicalDeviceHostQueryResetFeatures host_reset = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
        .hostQueryReset = VK_TRUE,
    };
    const VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = family,
        .queueCount = 1,
        .pQueuePriorities = &(float){1},
    };
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = rig->resets_on_host ? &host_reset : NULL,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = calibration != NULL,
        .ppEnabledExtensionNames = calibration,
    };

    CHECK(vkCreateDevice(gpu, &info, NULL, &rig->device));
    volkLoadDevice(rig->device);
    if (calibration)
        rig->read_clock =
            (PFN_vkGetCalibratedTimestampsEXT)vkGetDeviceProcAddr(rig->device, calibration[1]);
}

static void create_buffer(struct rig *rig, VkPhysicalDevice gpu)
{
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = RIG_BUFFER_SIZE,
        .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    VkPhysicalDeviceMemoryProperties memory;
    VkMemoryRequirements needs;

    CHECK(vkCreateBuffer(rig->device, &info, NULL, &rig->buffer));
    vkGetBufferMemoryRequirements(rig->device, rig->buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(gpu, &memory);

    /* Vulkan promises each buffer a type that is local to the device. */
    VkMemoryAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs.size,
    };
    for (uint32_t i = memory.memoryTypeCount; i-- > 0;) {
        if (needs.memoryTypeBits >> i & 1 &&
            memory.memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
            allocation.memoryTypeIndex = i;
    }
    CHECK(vkAllocateMemory(rig->device, &allocation, NULL, &rig->memory));
    CHECK(vkBindBufferMemory(rig->device, rig->buffer, rig->memory, 0));
}

void rig_init_queue(struct rig *rig, uint32_t family)
{
    const VkFenceCreateInfo unsignalled = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .queueFamilyIndex = family,
    };

    vkGetDeviceQueue(rig->device, family, 0, &rig->queue);
    CHECK(vkCreateFence(rig->device, &unsignalled, NULL, &rig->fence));
    CHECK(vkCreateCommandPool(rig->device, &pool, NULL, &rig->pool));

    const VkCommandBufferAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = rig->pool,
        .commandBufferCount = RIG_COMMAND_BUFFERS,
    };
    CHECK(vkAllocateCommandBuffers(rig->device, &allocation, rig->commands));
}

void rig_init(struct rig *rig, VkPhysicalDevice gpu, uint32_t family)
{
    const VkQueryPoolCreateInfo queries = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = 2,
    };
    VkQueueFamilyProperties families[MAX_FAMILIES] = {0};
    VkPhysicalDeviceProperties properties;

    vkGetPhysicalDeviceProperties(gpu, &properties);
    vkGetPhysicalDeviceQueueFamilyProperties(gpu, &(uint32_t){MAX_FAMILIES}, families);
    *rig = (struct rig){
        /* Vulkan 1.2 requires the feature. */
        .resets_on_host = properties.apiVersion >= VK_API_VERSION_1_2 &&
                          volkGetInstanceVersion() >= VK_API_VERSION_1_2,
        .takes_labels =
            families[family].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT),
        .timestamp_bits = families[family].timestampValidBits,
        .period_ns = (double)properties.limits.timestampPeriod,
    };
    create_device(rig, gpu, family);
    create_buffer(rig, gpu);
    rig_init_queue(rig, family);
    /* Only the queues that take labels can reset a query themselves. */
    if (rig->timestamp_bits && (rig->resets_on_host || rig->takes_labels))
        CHECK(vkCreateQueryPool(rig->device, &queries, NULL, &rig->queries));
}

void rig_finish_queue(struct rig *rig)
{
    vkDestroyCommandPool(rig->device, rig->pool, NULL);
    vkDestroyFence(rig->device, rig->fence, NULL);
}

void rig_finish(struct rig *rig)
{
    vkDestroyQueryPool(rig->device, rig->queries, NULL);
    rig_finish_queue(rig);
    vkDestroyBuffer(rig->device, rig->buffer, NULL);
    vkFreeMemory(rig->device, rig->memory, NULL);
    vkDestroyDevice(rig->device, NULL);
}

void rig_begin(VkCommandBuffer commands, VkCommandBufferUsageFlags flags)
{
    const VkCommandBufferBeginInfo begin = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = flags,
    };

    CHECK(vkBeginCommandBuffer(commands, &begin));
}

void rig_fill(const struct rig *rig, VkCommandBuffer commands, VkDeviceSize offset,
              VkDeviceSize size, const char *label)
{
    const VkDebugUtilsLabelEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
        .pLabelName = label,
    };

    if (label)
        vkCmdBeginDebugUtilsLabelEXT(commands, &info);
    vkCmdFillBuffer(commands, rig->buffer, offset, size, 1);
    if (label)
        vkCmdEndDebugUtilsLabelEXT(commands);
}

void rig_submit(const struct rig *rig, VkCommandBuffer commands, VkFence fence)
{
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };

    CHECK(vkQueueSubmit(rig->queue, 1, &submit, fence));
}

void rig_wait(const struct rig *rig, bool polls)
{
    while (polls && vkGetFenceStatus(rig->device, rig->fence) == VK_NOT_READY)
        sched_yield();
    CHECK(vkWaitForFences(rig->device, 1, &rig->fence, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(rig->device, 1, &rig->fence));
}
