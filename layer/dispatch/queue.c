#include "dispatch/queue.h"

#include <stdlib.h>

/* VUID-vkCmdWriteTimestamp-commandBuffer-cmdpool */
#define TIMESTAMP_QUEUES                                                                           \
    (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT |                        \
     VK_QUEUE_VIDEO_DECODE_BIT_KHR | QUEUE_VIDEO_ENCODE_BIT | VK_QUEUE_OPTICAL_FLOW_BIT_NV)

static atomic_uint last_queue_id;

static void init_family(struct device *device, const VkDeviceQueueCreateInfo *info,
                        const VkQueueFamilyProperties *properties)
{
    for (uint32_t i = 0; i < info->queueCount; i++) {
        struct queue *queue = &device->queues[device->queue_count++];

        queue->device = device;
        queue->id = atomic_fetch_add(&last_queue_id, 1) + 1;
        queue->family = info->queueFamilyIndex;
        queue->index = i;
        queue->create_flags = info->flags;
        queue->capabilities = properties->queueFlags;
        queue->timestamp_bits = properties->timestampValidBits;
        queue->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    }
}

bool queues_init(struct device *device, const VkDeviceCreateInfo *info)
{
    VkQueueFamilyProperties families[64] = {0};
    uint32_t family_count = 0;
    size_t count = 0;

    /* Asking for the count first keeps the best-practices layer quiet. */
    device->instance->GetPhysicalDeviceQueueFamilyProperties(device->physical, &family_count, NULL);
    if (family_count >= ARRAY_SIZE(families))
        family_count = ARRAY_SIZE(families) - 1;
    device->instance->GetPhysicalDeviceQueueFamilyProperties(device->physical, &family_count,
                                                             families);

    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        count += info->pQueueCreateInfos[i].queueCount;
    device->queues = calloc(count + 1, sizeof(*device->queues));
    if (!device->queues)
        return false;

    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        uint32_t family = info->pQueueCreateInfos[i].queueFamilyIndex;
        init_family(device, &info->pQueueCreateInfos[i],
                    &families[family < family_count ? family : family_count]);
    }
    return true;
}

struct queue *queue_from(struct device *device, VkQueue handle)
{
    queue_foreach (queue, device) {
        if (queue->handle == handle)
            return queue;
    }
    return NULL;
}

struct sb_operand queue_operand(const struct queue *queue)
{
    if (!queue)
        return (struct sb_operand){0};
    return (struct sb_operand){SB_OP_QUEUE, 0, queue->id, 0, queue->batch_count};
}

enum sb_timing queue_timing(const struct queue *queue)
{
    if (queue->device->lost)
        return SB_UNTIMED_DEVICE_LOST;
    if (queue->device->is_group)
        return SB_UNTIMED_DEVICE_GROUP;
    if (!queue->timestamp_bits || !(queue->capabilities & TIMESTAMP_QUEUES))
        return SB_UNTIMED_NO_TIMESTAMPS;
    if (!queue_has_query_commands(queue) && !queue->device->ResetQueryPool)
        return SB_UNTIMED_NO_HOST_RESET;
    return SB_TIMED;
}
