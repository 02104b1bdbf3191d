#include "queue.h"

#include <stdlib.h>

#include "call.h"
#include "common/clock.h"
#include "recorder/recorder.h"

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
        timer_init(&queue->timer, queue);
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

bool queues_need_host_reset(const struct device *device)
{
    for (uint32_t i = 0; i < device->queue_count; i++) {
        if (queue_timing(&device->queues[i]) == SB_UNTIMED_NO_HOST_RESET)
            return true;
    }
    return !device->is_cpu;
}

bool queues_need_driver_for_results(const struct device *device)
{
    for (uint32_t i = 0; i < device->queue_count; i++) {
        if (queue_timing(&device->queues[i]) == SB_TIMED &&
            !queue_copies_queries(&device->queues[i]))
            return true;
    }
    return false;
}

void queues_wait_for_own_fences(struct device *device)
{
    for (uint32_t i = 0; i < device->queue_count; i++)
        completion_wait(&device->queues[i]);
}

void queues_finish(struct device *device)
{
    for (uint32_t i = 0; i < device->queue_count; i++) {
        timer_finish(&device->queues[i].timer);
        completion_finish(&device->queues[i]);
        array_finish(&device->queues[i].scratch);
    }
}

struct queue *queue_from(struct device *device, VkQueue handle)
{
    for (uint32_t i = 0; i < device->queue_count; i++) {
        if (device->queues[i].handle == handle)
            return &device->queues[i];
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

/* A game may fetch one queue many times, and a driver may give one handle for several. */
static void bind_handle(struct device *device, const VkDeviceQueueInfo2 *info, VkQueue handle)
{
    if (!handle || queue_from(device, handle))
        return;

    for (struct queue *queue = device->queues; queue < device->queues + device->queue_count;
         queue++) {
        if (queue->family != info->queueFamilyIndex || queue->index != info->queueIndex ||
            queue->create_flags != info->flags || atomic_exchange(&queue->handle, handle))
            continue;

        struct sb_queue record = {
            .handle = POINTER_BITS(handle),
            .queue = queue->id,
            .device = device->id,
            .family = queue->family,
            .index = queue->index,
            .capabilities = queue->capabilities,
            .timestamp_bits = queue->timestamp_bits,
        };
        recorder_write(SB_QUEUE, &record, NULL, 0);
    }
}

void qprof_GetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *queue)
{
    struct device *device = device_from(handle);

    device->vk.GetDeviceQueue(handle, family, index, queue);
    bind_handle(device, &(VkDeviceQueueInfo2){.queueFamilyIndex = family, .queueIndex = index},
                *queue);
}

void qprof_GetDeviceQueue2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *queue)
{
    struct device *device = device_from(handle);

    device->vk.GetDeviceQueue2(handle, info, queue);
    bind_handle(device, info, *queue);
}

VkResult qprof_QueueWaitIdle(VkQueue handle)
{
    struct device *device = device_from(handle);
    struct queue *queue = queue_from(device, handle);
    struct sb_operand waited = queue_operand(queue);
    uint64_t position = queue ? queue->timer.submitted : 0;
    struct call call;

    call_begin(&call, device, SB_CALL_QueueWaitIdle);
    VkResult result = device->vk.QueueWaitIdle(handle);
    if (queue && result == VK_SUCCESS)
        completion_advance(&queue->completion, position);
    return call_finish(&call, result, waited);
}

/* Internally synchronized queues can be submitted to meanwhile, so positions are read first. */
VkResult qprof_DeviceWaitIdle(VkDevice handle)
{
    struct device *device = device_from(handle);
    struct sb_operand waited[64];
    uint64_t positions[ARRAY_SIZE(waited)];
    struct queue *queues[ARRAY_SIZE(waited)];
    size_t count = 0;
    struct call call;

    for (uint32_t i = 0; i < device->queue_count && count < ARRAY_SIZE(waited); i++) {
        if (!device->queues[i].batch_count)
            continue;
        queues[count] = &device->queues[i];
        waited[count] = queue_operand(queues[count]);
        positions[count++] = device->queues[i].timer.submitted;
    }

    call_begin(&call, device, SB_CALL_DeviceWaitIdle);
    VkResult result = device->vk.DeviceWaitIdle(handle);
    for (size_t i = 0; i < count && result == VK_SUCCESS; i++)
        completion_advance(&queues[i]->completion, positions[i]);
    return call_finish_all(&call, result, waited, count);
}

/* A queue's label needs no timestamp: it covers the batches submitted while it is open. */
static struct device *record_label(VkQueue handle, enum sb_mark_kind kind, const char *text)
{
    struct device *device = device_from(handle);
    const struct queue *queue = queue_from(device, handle);

    if (queue) {
        struct sb_queue_label label = {now_ns(), queue->batch_count, queue->id, kind};
        recorder_write(SB_QUEUE_LABEL, &label, &text, 1);
    }
    return device;
}

void qprof_QueueBeginDebugUtilsLabelEXT(VkQueue handle, const VkDebugUtilsLabelEXT *label)
{
    struct device *device = record_label(handle, SB_MARK_BEGIN_LABEL, label->pLabelName);

    if (device->vk.QueueBeginDebugUtilsLabelEXT)
        device->vk.QueueBeginDebugUtilsLabelEXT(handle, label);
}

void qprof_QueueEndDebugUtilsLabelEXT(VkQueue handle)
{
    struct device *device = record_label(handle, SB_MARK_END_LABEL, NULL);

    if (device->vk.QueueEndDebugUtilsLabelEXT)
        device->vk.QueueEndDebugUtilsLabelEXT(handle);
}

void qprof_QueueInsertDebugUtilsLabelEXT(VkQueue handle, const VkDebugUtilsLabelEXT *label)
{
    struct device *device = record_label(handle, SB_MARK_INSERT_LABEL, label->pLabelName);

    if (device->vk.QueueInsertDebugUtilsLabelEXT)
        device->vk.QueueInsertDebugUtilsLabelEXT(handle, label);
}
