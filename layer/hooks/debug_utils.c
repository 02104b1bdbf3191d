/* VK_EXT_debug_utils: the names of objects, and the labels on queues and in command buffers. */
#include "common/clock.h"
#include "dispatch/queue.h"
#include "gpu_timing/region.h"
#include "gpu_timing/run.h"
#include "recorder/recorder.h"

/* Engines name every buffer and image. Those would fill the ring, and no slice shows them. */
static bool is_shown(VkObjectType type)
{
    static const VkObjectType shown[] = {
        VK_OBJECT_TYPE_DEVICE,        VK_OBJECT_TYPE_QUEUE,         VK_OBJECT_TYPE_COMMAND_BUFFER,
        VK_OBJECT_TYPE_FENCE,         VK_OBJECT_TYPE_SEMAPHORE,     VK_OBJECT_TYPE_SWAPCHAIN_KHR,
        VK_OBJECT_TYPE_PIPELINE,      VK_OBJECT_TYPE_SHADER_MODULE, VK_OBJECT_TYPE_SHADER_EXT,
        VK_OBJECT_TYPE_DEVICE_MEMORY, VK_OBJECT_TYPE_RENDER_PASS,
    };

    for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
        if (shown[i] == type)
            return true;
    }
    return false;
}

VkResult qprof_SetDebugUtilsObjectNameEXT(VkDevice handle,
                                          const VkDebugUtilsObjectNameInfoEXT *info)
{
    struct device *device = device_from(handle);
    struct sb_name name = {
        .time_ns = now_ns(),
        /* A layer above may have wrapped the device, and there is only one that it can be. */
        .handle = info->objectType == VK_OBJECT_TYPE_DEVICE ? 0 : info->objectHandle,
        .device = device->id,
        .object_type = info->objectType,
    };

    if (info->objectType == VK_OBJECT_TYPE_COMMAND_BUFFER) {
        struct command_buffer *buffer =
            handle_map_get(&device->timing->command_buffers, name.handle);
        if (buffer)
            buffer->named = true;
    }
    if (is_shown(info->objectType))
        recorder_write(SB_NAME, &name, &info->pObjectName, 1);
    return device->vk.SetDebugUtilsObjectNameEXT
               ? device->vk.SetDebugUtilsObjectNameEXT(handle, info)
               : VK_SUCCESS;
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

/* A label ends a run, so that the two never overlap. */
static struct command_buffer *labelled_buffer(struct device *device, VkCommandBuffer handle)
{
    struct command_buffer *buffer =
        device->instance->settings.labels ? command_buffer_from(device, handle) : NULL;

    if (buffer)
        runs_break(device, buffer);
    return buffer;
}

void qprof_CmdBeginDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label)
{
    struct device *device = device_from(handle);
    struct command_buffer *buffer = labelled_buffer(device, handle);

    if (buffer)
        runs_begin_label(device, buffer, label->pLabelName);
    if (device->vk.CmdBeginDebugUtilsLabelEXT)
        device->vk.CmdBeginDebugUtilsLabelEXT(handle, label);
}

void qprof_CmdEndDebugUtilsLabelEXT(VkCommandBuffer handle)
{
    struct device *device = device_from(handle);
    struct command_buffer *buffer = labelled_buffer(device, handle);

    if (buffer)
        runs_end_label(device, buffer);
    if (device->vk.CmdEndDebugUtilsLabelEXT)
        device->vk.CmdEndDebugUtilsLabelEXT(handle);
}

void qprof_CmdInsertDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label)
{
    struct device *device = device_from(handle);
    struct command_buffer *buffer = labelled_buffer(device, handle);

    if (buffer)
        region_insert_label(device, buffer, label->pLabelName);
    if (device->vk.CmdInsertDebugUtilsLabelEXT)
        device->vk.CmdInsertDebugUtilsLabelEXT(handle, label);
}
