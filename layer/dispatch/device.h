/* The layer's side of a VkDevice. What is not atomic, a map or marked otherwise does not change
 * after vkCreateDevice(). */
#pragma once

#include "dispatch/device_features.h"
#include "dispatch/functions.h"
#include "util/handle_map.h"

struct device {
    VkDevice handle;
    uint32_t id;
    uint32_t queue_count;
    struct queue *queues;
    bool has_marks; /* its command buffers may */
    atomic_bool lost;

    struct device_dispatch vk;
    PFN_vkSetDeviceLoaderData SetDeviceLoaderData;
    PFN_vkGetCalibratedTimestampsEXT GetCalibratedTimestamps; /* may be NULL */
    PFN_vkResetQueryPool ResetQueryPool;                      /* may be NULL */

    const struct instance *instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceMemoryProperties memory;
    struct device_features features;
    float timestamp_period_ns;
    bool is_cpu, is_lavapipe;
    bool is_tiler;
    bool has_performance_queries;
    bool is_group;           /* of several GPUs, whose clocks differ */
    bool can_suspend_passes; /* dynamic rendering is enabled */
    pid_t pid;
    bool holds_recorder;

    struct handle_map swapchains;      /* to the number of the next frame */
    struct handle_map display_watches; /* by swapchain */
    _Atomic uint64_t boundary_count;
    struct device_timing *timing;
};

/* Returns false if memory ran out. */
bool device_register(struct device *device);
void device_unregister(const struct device *device);
/* Takes a VkDevice, a VkQueue or a VkCommandBuffer. */
struct device *device_from(const void *handle);

/* Every result from the driver passes through this, so that device loss is seen at once. */
static inline VkResult device_check(struct device *device, VkResult result)
{
    if (result == VK_ERROR_DEVICE_LOST)
        atomic_store(&device->lost, true);
    return result;
}
