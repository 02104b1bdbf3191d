/* The probe's device for `qprof gpu-test`: one queue, a buffer to fill, and timestamps of its own.
 * Any failure ends the process. */
#pragma once

#include <stdbool.h>
#include <volk.h>

#define MAX_FAMILIES 16
#define RIG_BUFFER_SIZE (8u << 20)
#define RIG_COMMAND_BUFFERS 4

#define CHECK(call) probe_check(call, #call)

struct rig {
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands[RIG_COMMAND_BUFFERS];
    VkFence fence;
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkQueryPool queries; /* two timestamps, or none if the queue cannot have them */
    bool resets_on_host;
    bool takes_labels;
    uint32_t timestamp_bits;
    double period_ns;
    PFN_vkGetCalibratedTimestampsEXT read_clock; /* NULL if the driver has none */
};

void probe_check(VkResult result, const char *call);

void rig_init(struct rig *rig, VkPhysicalDevice gpu, uint32_t family);
void rig_finish(struct rig *rig);
/* Only the queue, its command buffers and its fence, on a `device` that the caller owns. */
void rig_init_queue(struct rig *rig, uint32_t family);
void rig_finish_queue(struct rig *rig);

void rig_begin(VkCommandBuffer commands, VkCommandBufferUsageFlags flags);
/* `label` may be NULL. */
void rig_fill(const struct rig *rig, VkCommandBuffer commands, VkDeviceSize offset,
              VkDeviceSize size, const char *label);
void rig_submit(const struct rig *rig, VkCommandBuffer commands, VkFence fence);
/* Polling sees a real GPU's fence sooner, and waiting leaves the CPU to a software one. */
void rig_wait(const struct rig *rig, bool polls);

/* The actions that protocol.h describes. */
void probe_times(const struct rig *rig);
void probe_costs(const struct rig *rig);
