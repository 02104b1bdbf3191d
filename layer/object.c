#include "object.h"

#include "command_buffer.h"
#include "common/clock.h"
#include "recorder/recorder.h"

static void record(struct device *device, VkObjectType type, uint64_t handle,
                   struct sb_object object)
{
    if (!handle)
        return;
    object.time_ns = now_ns();
    object.handle = handle;
    object.device = device->id;
    object.object_type = type;
    recorder_write(SB_OBJECT, &object, NULL, 0);
}

void object_created(struct device *device, VkObjectType type, uint64_t handle,
                    struct sb_object details)
{
    details.event = SB_OBJECT_CREATED;
    record(device, type, handle, details);
}

void object_event(struct device *device, VkObjectType type, uint64_t handle,
                  enum sb_object_event event)
{
    object_event_with(device, type, handle, event, 0);
}

void object_event_with(struct device *device, VkObjectType type, uint64_t handle,
                       enum sb_object_event event, uint64_t value)
{
    record(device, type, handle, (struct sb_object){.value = value, .event = (uint16_t)event});
}

VkResult object_finish_sharing(struct call *call, VkResult result, enum sb_role role,
                               VkObjectType type, uint64_t handle, bool temporary)
{
    struct sb_operand shared = {(uint16_t)role, temporary ? SB_SYNC_TEMPORARY : 0, type, handle, 0};

    if (result == VK_SUCCESS && !temporary)
        object_event(call->device, type, handle,
                     role == SB_OP_IMPORT ? SB_OBJECT_IMPORTED : SB_OBJECT_EXPORTED);
    return call_finish(call, result, shared);
}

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
        struct command_buffer *buffer = handle_map_get(&device->command_buffers, name.handle);
        if (buffer)
            buffer->named = true;
    }
    if (is_shown(info->objectType))
        recorder_write(SB_NAME, &name, &info->pObjectName, 1);
    return device->vk.SetDebugUtilsObjectNameEXT
               ? device->vk.SetDebugUtilsObjectNameEXT(handle, info)
               : VK_SUCCESS;
}
