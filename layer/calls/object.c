#include "calls/object.h"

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
