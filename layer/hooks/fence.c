#include "calls/call.h"
#include "calls/object.h"
#include "gpu_timing/completion.h"

VkResult qprof_CreateFence(VkDevice handle, const VkFenceCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkFence *fence)
{
    struct device *device = device_from(handle);
    VkResult result = device->vk.CreateFence(handle, info, allocator, fence);

    if (result == VK_SUCCESS) {
        completion_fence_created(device, *fence);
        object_created(device, VK_OBJECT_TYPE_FENCE, HANDLE_BITS(*fence),
                       (struct sb_object){.value = !!(info->flags & VK_FENCE_CREATE_SIGNALED_BIT)});
    }
    return result;
}

void qprof_DestroyFence(VkDevice handle, VkFence fence, const VkAllocationCallbacks *allocator)
{
    struct device *device = device_from(handle);

    completion_fence_destroyed(device, fence);
    object_event(device, VK_OBJECT_TYPE_FENCE, HANDLE_BITS(fence), SB_OBJECT_DESTROYED);
    device->vk.DestroyFence(handle, fence, allocator);
}

VkResult qprof_ResetFences(VkDevice handle, uint32_t count, const VkFence *fences)
{
    struct device *device = device_from(handle);
    struct call call;

    completion_fences_done(device, count, fences);
    call_begin(&call, device, SB_CALL_ResetFences);
    VkResult result = device->vk.ResetFences(handle, count, fences);

    struct sb_operand *out = call_end(&call, result, count);
    if (out) {
        for (uint32_t i = 0; i < count; i++)
            out[i] = operand(SB_OP_RESET_FENCE, HANDLE_BITS(fences[i]), 0);
        call_commit(&call);
    }
    return result;
}

VkResult qprof_WaitForFences(VkDevice handle, uint32_t count, const VkFence *fences, VkBool32 all,
                             uint64_t timeout_ns)
{
    struct device *device = device_from(handle);
    struct call_wait wait = {SB_OP_WAIT_FENCE, count, fences, NULL, timeout_ns, !all && count > 1};
    struct call call;

    call_begin(&call, device, SB_CALL_WaitForFences);
    VkResult result = device->vk.WaitForFences(handle, count, fences, all, timeout_ns);
    if (result == VK_SUCCESS && !wait.any)
        completion_fences_done(device, count, fences);
    return call_finish_wait(&call, result, &wait);
}

VkResult qprof_GetFenceStatus(VkDevice handle, VkFence fence)
{
    struct device *device = device_from(handle);
    struct call_wait wait = {.role = SB_OP_WAIT_FENCE, .count = 1, .handles = &fence};
    struct call call;

    call_begin(&call, device, SB_CALL_GetFenceStatus);
    VkResult result = device->vk.GetFenceStatus(handle, fence);
    if (result == VK_SUCCESS)
        completion_fences_done(device, 1, &fence);
    return call_finish_wait(&call, result, &wait);
}

VkResult qprof_ImportFenceFdKHR(VkDevice handle, const VkImportFenceFdInfoKHR *info)
{
    struct device *device = device_from(handle);
    struct call call;

    completion_fence_shared(device, info->fence);
    call_begin(&call, device, SB_CALL_ImportFenceFdKHR);
    return object_finish_sharing(&call, device->vk.ImportFenceFdKHR(handle, info), SB_OP_IMPORT,
                                 VK_OBJECT_TYPE_FENCE, HANDLE_BITS(info->fence),
                                 info->flags & VK_FENCE_IMPORT_TEMPORARY_BIT);
}

VkResult qprof_GetFenceFdKHR(VkDevice handle, const VkFenceGetFdInfoKHR *info, int *fd)
{
    struct device *device = device_from(handle);
    struct call call;

    completion_fence_shared(device, info->fence);
    call_begin(&call, device, SB_CALL_GetFenceFdKHR);
    return object_finish_sharing(&call, device->vk.GetFenceFdKHR(handle, info, fd), SB_OP_EXPORT,
                                 VK_OBJECT_TYPE_FENCE, HANDLE_BITS(info->fence),
                                 info->handleType == VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT);
}
