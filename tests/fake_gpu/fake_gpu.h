/* What a test program can ask of VK_LAYER_TEST_fake_gpu from inside Vulkan.
 * docs/internals/testing.md lists the settings, which come from the environment. */
#pragma once

#include <vulkan/vulkan_core.h>

/* As vkCmdFillBuffer's data: the queue hangs there, and a little later the device is lost. */
#define FAKE_GPU_HANG 0xdeadbeefu

/* For vkGetQueryPoolResults: timestamps in CLOCK_MONOTONIC nanoseconds, as they really were. */
#define FAKE_GPU_QUERY_RESULT_TRUE_NS 0x40000000u

/* In a pNext chain: this allocation is the program's, and is never made to fail. */
#define FAKE_GPU_STRUCTURE_TYPE_SPARE ((VkStructureType)1999000000)

/* In a batch's pNext chain: the submit fails for want of memory. */
#define FAKE_GPU_STRUCTURE_TYPE_REFUSE ((VkStructureType)1999000001)

/* A swapchain offers the monotonic clock and both local domains, under these ids. */
#define FAKE_GPU_TIME_DOMAIN_ID(domain) ((uint64_t)(domain) + 7)

/* An image leaves for the display this long after its present, and is visible a little later. */
#define FAKE_GPU_LATENCY_NS 2000000
#define FAKE_GPU_PANEL_NS 300000

/* Newer than Debian 12's headers. */
#ifndef VK_KHR_internally_synchronized_queues
#define VK_DEVICE_QUEUE_CREATE_INTERNALLY_SYNCHRONIZED_BIT_KHR 0x4
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_INTERNALLY_SYNCHRONIZED_QUEUES_FEATURES_KHR              \
    ((VkStructureType)1000504000)
typedef struct {
    VkStructureType sType;
    void *pNext;
    VkBool32 internallySynchronizedQueues;
} VkPhysicalDeviceInternallySynchronizedQueuesFeaturesKHR;
#endif
