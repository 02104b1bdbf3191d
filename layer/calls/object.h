/* Records the lives of the game's objects, by which the tools tell a reused handle from its
 * earlier owner. Any thread may call. */
#pragma once

#include "calls/call.h"

/* Call after the driver has made the object. `details` needs only `value`, `detail` and `flags`. */
void object_created(struct device *device, VkObjectType type, uint64_t handle,
                    struct sb_object details);

/* Call before the driver destroys it, when no other thread can have been given the handle. */
void object_event(struct device *device, VkObjectType type, uint64_t handle,
                  enum sb_object_event event);
void object_event_with(struct device *device, VkObjectType type, uint64_t handle,
                       enum sb_object_event event, uint64_t value);

/* Finishes a call that imports or exports a fence or a semaphore, and returns `result`. */
VkResult object_finish_sharing(struct call *call, VkResult result, enum sb_role role,
                               VkObjectType type, uint64_t handle, bool temporary);

/* Defines the hook that destroys an object of which the layer keeps nothing. */
#define DESTROY_HOOK(name, type)                                                                   \
    void qprof_Destroy##name(VkDevice handle, Vk##name object,                                     \
                             const VkAllocationCallbacks *allocator)                               \
    {                                                                                              \
        struct device *device = device_from(handle);                                               \
                                                                                                   \
        object_event(device, type, HANDLE_BITS(object), SB_OBJECT_DESTROYED);                      \
        device->vk.Destroy##name(handle, object, allocator);                                       \
    }
