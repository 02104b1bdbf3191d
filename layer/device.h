/* The layer's side of a VkDevice. What is not atomic, a map or marked otherwise does not change
 * after vkCreateDevice(). */
#pragma once

#include "budget.h"
#include "extras.h"
#include "handle_map.h"
#include "hooks.h"
#include "mark_queries.h"

/* Who resets the queries of secondary command buffers. It is settled once: see command_buffer.c. */
enum secondary_resets {
    SECONDARY_RESETS_UNSETTLED,
    SECONDARY_RESETS_AT_SUBMIT,
    SECONDARY_RESETS_OWN,
};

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
    struct extras extras;
    float timestamp_period_ns;
    bool is_cpu;
    bool is_tiler;
    bool has_performance_queries;
    bool is_group;           /* of several GPUs, whose clocks differ */
    bool can_suspend_passes; /* dynamic rendering is enabled */
    pid_t pid;
    bool holds_recorder;

    atomic_bool lost_view_count; /* a multiview render pass could not be noted */
    _Atomic enum secondary_resets secondary_resets;

    struct handle_map fences;           /* see completion.c */
    struct handle_map swapchains;       /* to the number of the next frame */
    struct handle_map command_pools;    /* to struct command_pool */
    struct handle_map command_buffers;  /* to struct command_buffer */
    struct handle_map multiview_passes; /* to the most views of a subpass */
    struct mark_queries mark_queries;
    struct budget budget;
    _Atomic uint32_t secondary_depth; /* of labels, where secondaries were last executed */

    /* The monitor's. */
    struct device *next_monitored;
    int64_t next_reading_ns;
};

/* Takes a VkDevice, a VkQueue or a VkCommandBuffer. */
struct device *device_from(const void *handle);

/* Every result from the driver passes through this, so that device loss is seen at once. */
static inline VkResult device_check(struct device *device, VkResult result)
{
    if (result == VK_ERROR_DEVICE_LOST)
        atomic_store(&device->lost, true);
    return result;
}
