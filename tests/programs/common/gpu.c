#include "gpu.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORK_BYTES (256 * 1024)
#define MAX_FAMILIES 8

static const struct gpu_options defaults;

void die(const char *fmt, ...)
{
    va_list args;

    fflush(stdout);
    va_start(args, fmt);
    vfprintf(stderr, fmt, args);
    va_end(args);
    fputc('\n', stderr);
    _exit(EXIT_FAILURE);
}

void gpu_expect(VkResult result, VkResult wanted, const char *call, const char *file, int line)
{
    if (result != wanted)
        die("%s:%d: %s gave %d, not %d", file, line, call, result, wanted);
}

static uint32_t count_names(const char *const *names)
{
    uint32_t count = 0;

    while (names && names[count])
        count++;
    return count;
}

void gpu_init_instance(struct gpu *gpu, const struct gpu_options *options)
{
    options = options ? options : &defaults;
    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .apiVersion = options->api_version ? options->api_version : VK_API_VERSION_1_3,
    };
    const VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pNext = options->instance_next,
        .pApplicationInfo = &application,
        .enabledExtensionCount = count_names(options->instance_extensions),
        .ppEnabledExtensionNames = options->instance_extensions,
    };
    uint32_t count = 1;

    *gpu = (struct gpu){0};
    if (!vkCreateInstance)
        REQUIRE(volkInitialize() == VK_SUCCESS && vkCreateInstance);
    CHECK(vkCreateInstance(&info, NULL, &gpu->instance));
    volkLoadInstance(gpu->instance);
    REQUIRE(vkEnumeratePhysicalDevices(gpu->instance, &count, &gpu->physical) >= 0 && count == 1);
    vkGetPhysicalDeviceProperties(gpu->physical, &gpu->properties);
}

static void add_queue(struct gpu *gpu, const VkDeviceQueueCreateInfo *family, uint32_t index,
                      const VkQueueFamilyProperties *properties)
{
    REQUIRE(gpu->queue_count < GPU_MAX_QUEUES);
    struct gpu_queue *queue = &gpu->queues[gpu->queue_count++];
    const VkDeviceQueueInfo2 info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2,
        .flags = family->flags,
        .queueFamilyIndex = family->queueFamilyIndex,
        .queueIndex = index,
    };
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
        .queueFamilyIndex = family->queueFamilyIndex,
    };

    queue->device = gpu->device;
    queue->family = family->queueFamilyIndex;
    queue->properties = *properties;
    if (family->flags)
        vkGetDeviceQueue2(gpu->device, &info, &queue->handle);
    else
        vkGetDeviceQueue(gpu->device, queue->family, index, &queue->handle);
    REQUIRE(queue->handle);
    CHECK(vkCreateCommandPool(gpu->device, &pool, NULL, &queue->pool));
    queue->buffer = gpu_buffer(gpu, WORK_BYTES, &queue->memory);
}

void gpu_init_device(struct gpu *gpu, const struct gpu_options *options)
{
    static const float priorities[GPU_MAX_QUEUES];
    VkQueueFamilyProperties families[MAX_FAMILIES];
    VkDeviceQueueCreateInfo queues[MAX_FAMILIES];

    options = options ? options : &defaults;
    uint32_t family_count = options->all_queues ? MAX_FAMILIES : 1;
    vkGetPhysicalDeviceQueueFamilyProperties(gpu->physical, &family_count, families);
    for (uint32_t i = 0; i < family_count; i++) {
        queues[i] = (VkDeviceQueueCreateInfo){
            .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
            .flags = options->queue_flags,
            .queueFamilyIndex = i,
            .queueCount = options->all_queues ? families[i].queueCount : 1,
            .pQueuePriorities = priorities,
        };
    }

    VkPhysicalDeviceVulkan13Features features13 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
        .synchronization2 = VK_TRUE,
    };
    VkPhysicalDeviceVulkan12Features features12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = &features13,
        .timelineSemaphore = VK_TRUE,
    };
    bool modern = !options->api_version || options->api_version >= VK_API_VERSION_1_3;
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = !options->device_next && modern ? &features12 : options->device_next,
        .queueCreateInfoCount = family_count,
        .pQueueCreateInfos = queues,
        .enabledExtensionCount = count_names(options->device_extensions),
        .ppEnabledExtensionNames = options->device_extensions,
        .pEnabledFeatures = options->features,
    };
    CHECK(vkCreateDevice(gpu->physical, &info, NULL, &gpu->device));

    gpu->queue_count = 0;
    for (uint32_t i = 0; i < family_count; i++) {
        for (uint32_t index = 0; index < queues[i].queueCount; index++)
            add_queue(gpu, &queues[i], index, &families[i]);
    }
}

void gpu_init(struct gpu *gpu, const struct gpu_options *options)
{
    gpu_init_instance(gpu, options);
    gpu_init_device(gpu, options);
}

void gpu_finish_device(struct gpu *gpu)
{
    for (uint32_t i = 0; i < gpu->queue_count; i++) {
        vkDestroyCommandPool(gpu->device, gpu->queues[i].pool, NULL);
        vkDestroyBuffer(gpu->device, gpu->queues[i].buffer, NULL);
        vkFreeMemory(gpu->device, gpu->queues[i].memory, NULL);
    }
    vkDestroyDevice(gpu->device, NULL);
}

void gpu_finish(struct gpu *gpu)
{
    gpu_finish_device(gpu);
    vkDestroyInstance(gpu->instance, NULL);
}

bool gpu_has_extension(const struct gpu *gpu, const char *name)
{
    VkExtensionProperties extensions[512];
    uint32_t count = COUNT(extensions);

    CHECK(vkEnumerateDeviceExtensionProperties(gpu->physical, NULL, &count, extensions));
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(extensions[i].extensionName, name) == 0)
            return true;
    }
    return false;
}

VkDeviceMemory gpu_memory(const struct gpu *gpu, VkMemoryRequirements requirements)
{
    const VkMemoryPropertyFlags wanted =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties properties;

    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &properties);
    for (uint32_t i = 0; i < properties.memoryTypeCount; i++) {
        if (!(requirements.memoryTypeBits & (1u << i)) ||
            (properties.memoryTypes[i].propertyFlags & wanted) != wanted)
            continue;
        const VkMemoryAllocateInfo info = {
            .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
            .allocationSize = requirements.size,
            .memoryTypeIndex = i,
        };
        VkDeviceMemory memory;
        CHECK(vkAllocateMemory(gpu->device, &info, NULL, &memory));
        return memory;
    }
    die("no memory type is host-visible and coherent");
}

VkBuffer gpu_buffer(const struct gpu *gpu, VkDeviceSize size, VkDeviceMemory *memory)
{
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    VkMemoryRequirements requirements;
    VkBuffer buffer;

    CHECK(vkCreateBuffer(gpu->device, &info, NULL, &buffer));
    vkGetBufferMemoryRequirements(gpu->device, buffer, &requirements);
    *memory = gpu_memory(gpu, requirements);
    CHECK(vkBindBufferMemory(gpu->device, buffer, *memory, 0));
    return buffer;
}

VkFence gpu_fence(const struct gpu *gpu)
{
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;

    CHECK(vkCreateFence(gpu->device, &info, NULL, &fence));
    return fence;
}

static VkSemaphore create_semaphore(const struct gpu *gpu, const void *next)
{
    const VkSemaphoreCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
        .pNext = next,
    };
    VkSemaphore semaphore;

    CHECK(vkCreateSemaphore(gpu->device, &info, NULL, &semaphore));
    return semaphore;
}

VkSemaphore gpu_semaphore(const struct gpu *gpu)
{
    return create_semaphore(gpu, NULL);
}

VkSemaphore gpu_timeline(const struct gpu *gpu, uint64_t value)
{
    const VkSemaphoreTypeCreateInfo type = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
        .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE,
        .initialValue = value,
    };

    return create_semaphore(gpu, &type);
}

VkCommandBuffer gpu_begin(struct gpu_queue *queue, VkCommandBufferUsageFlags usage)
{
    const VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = queue->pool,
        .commandBufferCount = 1,
    };
    const VkCommandBufferBeginInfo begin = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = usage,
    };
    VkCommandBuffer commands;

    CHECK(vkAllocateCommandBuffers(queue->device, &info, &commands));
    CHECK(vkBeginCommandBuffer(commands, &begin));
    return commands;
}

void gpu_work(struct gpu_queue *queue, VkCommandBuffer commands, unsigned units)
{
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
    };

    for (unsigned i = 0; i < units; i++) {
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                             VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
        vkCmdFillBuffer(commands, queue->buffer, 0, WORK_BYTES, i);
    }
}

VkCommandBuffer gpu_commands(struct gpu_queue *queue, unsigned units)
{
    VkCommandBuffer commands = gpu_begin(queue, 0);

    gpu_work(queue, commands, units);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

void gpu_submit(struct gpu_queue *queue, VkCommandBuffer commands, VkFence fence)
{
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };

    CHECK(vkQueueSubmit(queue->handle, 1, &info, fence));
}

void gpu_submit_held(struct gpu_queue *queue, VkCommandBuffer commands, VkSemaphore timeline,
                     VkFence fence)
{
    const VkTimelineSemaphoreSubmitInfo values = {
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .waitSemaphoreValueCount = 1,
        .pWaitSemaphoreValues = &(const uint64_t){1},
    };
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .pNext = &values,
        .waitSemaphoreCount = 1,
        .pWaitSemaphores = &timeline,
        .pWaitDstStageMask = &(const VkPipelineStageFlags){VK_PIPELINE_STAGE_TRANSFER_BIT},
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };

    CHECK(vkQueueSubmit(queue->handle, 1, &info, fence));
}

void gpu_release(const struct gpu *gpu, VkSemaphore timeline)
{
    const VkSemaphoreSignalInfo info = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO,
        .semaphore = timeline,
        .value = 1,
    };

    CHECK(vkSignalSemaphore(gpu->device, &info));
}

void gpu_pile_up(const struct gpu *gpu, struct gpu_queue *queue, unsigned count)
{
    VkSemaphore timeline = gpu_timeline(gpu, 0);
    VkCommandBuffer empty = gpu_begin(queue, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);

    CHECK(vkEndCommandBuffer(empty));
    gpu_submit_held(queue, empty, timeline, VK_NULL_HANDLE);
    for (unsigned i = 1; i < count; i++)
        gpu_submit(queue, empty, VK_NULL_HANDLE);
    gpu_release(gpu, timeline);
    CHECK(vkQueueWaitIdle(queue->handle));
    vkDestroySemaphore(gpu->device, timeline, NULL);
}

void gpu_run(const struct gpu *gpu, struct gpu_queue *queue, unsigned count, unsigned units)
{
    VkCommandBuffer commands = gpu_commands(queue, units);
    VkFence fence = gpu_fence(gpu);

    for (unsigned i = 0; i < count; i++) {
        gpu_submit(queue, commands, fence);
        gpu_wait(gpu, fence);
    }
    vkDestroyFence(gpu->device, fence, NULL);
    vkFreeCommandBuffers(gpu->device, queue->pool, 1, &commands);
}

void gpu_wait(const struct gpu *gpu, VkFence fence)
{
    CHECK(vkWaitForFences(gpu->device, 1, &fence, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(gpu->device, 1, &fence));
}

uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void sleep_ms(unsigned ms)
{
    usleep(ms * 1000);
}

int run_scenario(const struct scenario *scenarios, size_t count, int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; argc == 2 && i < count; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return EXIT_SUCCESS;
        }
    }
    fprintf(stderr, "usage: %s SCENARIO, which is one of:\n", argv[0]);
    for (size_t i = 0; i < count; i++)
        fprintf(stderr, "  %s\n", scenarios[i].name);
    return 2;
}
