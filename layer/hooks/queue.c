/* Fetching a queue, and waiting for it to idle. */
#include "calls/call.h"
#include "gpu_timing/completion.h"
#include "gpu_timing/timer_slots.h"
#include "recorder/recorder.h"

/* A game may fetch one queue many times, and a driver may give one handle for several. */
static void bind_handle(struct device *device, const VkDeviceQueueInfo2 *info, VkQueue handle)
{
    if (!handle || queue_from(device, handle))
        return;

    queue_foreach (queue, device) {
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
    uint64_t position = queue ? queue->timer->submitted : 0;
    struct call call;

    call_begin(&call, device, SB_CALL_QueueWaitIdle);
    VkResult result = device->vk.QueueWaitIdle(handle);
    if (queue && result == VK_SUCCESS)
        completion_advance(queue->completion, position);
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
        positions[count++] = device->queues[i].timer->submitted;
    }

    call_begin(&call, device, SB_CALL_DeviceWaitIdle);
    VkResult result = device->vk.DeviceWaitIdle(handle);
    for (size_t i = 0; i < count && result == VK_SUCCESS; i++)
        completion_advance(queues[i]->completion, positions[i]);
    return call_finish_all(&call, result, waited, count);
}
