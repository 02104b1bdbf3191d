#include "calls/call.h"
#include "calls/object.h"
#include "common/clock.h"
#include "dispatch/queue.h"
#include "display/display.h"
#include "gpu_timing/device_timing.h"

static VkResult finish_creation(struct call *call, VkResult result, uint32_t count,
                                const VkSwapchainCreateInfoKHR *infos,
                                const VkSwapchainKHR *swapchains)
{
    uint32_t made = result == VK_SUCCESS ? count : 0;

    for (uint32_t i = 0; i < made; i++) {
        struct sb_object details = {
            .value = (uint64_t)infos[i].imageExtent.width << 32 | infos[i].imageExtent.height,
            .detail = infos[i].presentMode,
            .flags = display_is_gamescope() ? SB_OBJECT_GAMESCOPE : 0,
        };
        handle_map_set(&call->device->swapchains, HANDLE_BITS(swapchains[i]), 0);
        object_created(call->device, VK_OBJECT_TYPE_SWAPCHAIN_KHR, HANDLE_BITS(swapchains[i]),
                       details);
        object_event_with(call->device, VK_OBJECT_TYPE_SWAPCHAIN_KHR, HANDLE_BITS(swapchains[i]),
                          SB_OBJECT_ON_SURFACE, HANDLE_BITS(infos[i].surface));
    }

    struct sb_operand *out = call_end(call, result, made);
    if (out) {
        for (uint32_t i = 0; i < made; i++)
            out[i] = operand(SB_OP_SWAPCHAIN, HANDLE_BITS(swapchains[i]), 0);
        call_commit(call);
    }
    return result;
}

VkResult qprof_CreateSwapchainKHR(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                  const VkAllocationCallbacks *allocator, VkSwapchainKHR *swapchain)
{
    struct device *device = device_from(handle);
    struct call call;

    call_begin(&call, device, SB_CALL_CreateSwapchainKHR);
    VkResult result = display_create_swapchain(device, info, allocator, swapchain);
    return finish_creation(&call, result, 1, info, swapchain);
}

VkResult qprof_CreateSharedSwapchainsKHR(VkDevice handle, uint32_t count,
                                         const VkSwapchainCreateInfoKHR *infos,
                                         const VkAllocationCallbacks *allocator,
                                         VkSwapchainKHR *swapchains)
{
    struct device *device = device_from(handle);
    struct call call;

    call_begin(&call, device, SB_CALL_CreateSharedSwapchainsKHR);
    VkResult result =
        device->vk.CreateSharedSwapchainsKHR(handle, count, infos, allocator, swapchains);
    return finish_creation(&call, result, count, infos, swapchains);
}

void qprof_DestroySwapchainKHR(VkDevice handle, VkSwapchainKHR swapchain,
                               const VkAllocationCallbacks *allocator)
{
    struct device *device = device_from(handle);
    struct call call;

    call_begin(&call, device, SB_CALL_DestroySwapchainKHR);
    display_forget_swapchain(device, swapchain);
    _Atomic uint64_t *frames = handle_map_find(&device->swapchains, HANDLE_BITS(swapchain));
    object_event_with(device, VK_OBJECT_TYPE_SWAPCHAIN_KHR, HANDLE_BITS(swapchain),
                      SB_OBJECT_DESTROYED, frames ? atomic_load(frames) : 0);
    handle_map_remove(&device->swapchains, HANDLE_BITS(swapchain));
    device->vk.DestroySwapchainKHR(handle, swapchain, allocator);
    call_finish(&call, VK_SUCCESS, operand(SB_OP_SWAPCHAIN, HANDLE_BITS(swapchain), 0));
}

static VkResult finish_acquire(struct call *call, VkResult result,
                               const VkAcquireNextImageInfoKHR *info, const uint32_t *image)
{
    if (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR) {
        struct call_wait wait = {SB_OP_SWAPCHAIN, 1, &info->swapchain, NULL, info->timeout, false};
        return call_finish_wait(call, result, &wait);
    }

    struct sb_operand *out = call_end(call, result, 1u + !!info->semaphore + !!info->fence);
    if (out) {
        *out++ = (struct sb_operand){SB_OP_IMAGE, 0, *image, HANDLE_BITS(info->swapchain), 0};
        if (info->semaphore)
            *out++ = operand(SB_OP_SIGNAL_SEMAPHORE, HANDLE_BITS(info->semaphore), 0);
        if (info->fence)
            *out = operand(SB_OP_SIGNAL_FENCE, HANDLE_BITS(info->fence), 0);
        call_commit(call);
    }
    return result;
}

VkResult qprof_AcquireNextImageKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout_ns,
                                   VkSemaphore semaphore, VkFence fence, uint32_t *image)
{
    struct device *device = device_from(handle);
    VkAcquireNextImageInfoKHR info = {
        .swapchain = swapchain,
        .timeout = timeout_ns,
        .semaphore = semaphore,
        .fence = fence,
    };
    struct call call;

    call_begin(&call, device, SB_CALL_AcquireNextImageKHR);
    VkResult result =
        device->vk.AcquireNextImageKHR(handle, swapchain, timeout_ns, semaphore, fence, image);
    return finish_acquire(&call, result, &info, image);
}

VkResult qprof_AcquireNextImage2KHR(VkDevice handle, const VkAcquireNextImageInfoKHR *info,
                                    uint32_t *image)
{
    struct device *device = device_from(handle);
    struct call call;

    call_begin(&call, device, SB_CALL_AcquireNextImage2KHR);
    return finish_acquire(&call, device->vk.AcquireNextImage2KHR(handle, info, image), info, image);
}

static const uint64_t *present_ids(const VkPresentInfoKHR *info)
{
    const VkPresentIdKHR *ids = chain_find(info->pNext, VK_STRUCTURE_TYPE_PRESENT_ID_KHR);
    const VkPresentId2KHR *ids2 = chain_find(info->pNext, VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR);

    return ids ? ids->pPresentIds : ids2 ? ids2->pPresentIds : NULL;
}

/* Frames are counted even when the record is dropped, so their numbers stay true. */
static void finish_present(struct call *call, VkResult result, struct sb_operand queue,
                           const VkPresentInfoKHR *info)
{
    const uint64_t *ids = present_ids(info);
    const VkSwapchainPresentFenceInfoEXT *fences =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_EXT);
    const VkPresentTimesInfoGOOGLE *google =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE);
    const VkPresentTimeGOOGLE *times = google ? google->pTimes : NULL;
    size_t count = 1 + info->waitSemaphoreCount +
                   (size_t)info->swapchainCount * (1u + !!ids + !!times + !!fences);
    struct sb_operand *out = call_end(call, result, count);

    if (out) {
        *out++ = queue;
        for (uint32_t i = 0; i < info->waitSemaphoreCount; i++)
            *out++ = operand(SB_OP_WAIT_SEMAPHORE, HANDLE_BITS(info->pWaitSemaphores[i]), 0);
    }
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        uint64_t swapchain = HANDLE_BITS(info->pSwapchains[i]);
        _Atomic uint64_t *frames = handle_map_find(&call->device->swapchains, swapchain);
        uint64_t frame = frames ? atomic_fetch_add(frames, 1) : 0;

        if (out && frames)
            *out++ = (struct sb_operand){SB_OP_FRAME, 0, info->pImageIndices[i], swapchain, frame};
        if (out && ids && ids[i])
            *out++ = operand(SB_OP_PRESENT_ID, swapchain, ids[i]);
        if (out && times)
            *out++ = operand(SB_OP_GOOGLE_PRESENT_ID, swapchain, times[i].presentID);
        if (out && fences && fences->pFences[i])
            *out++ = operand(SB_OP_SIGNAL_FENCE, HANDLE_BITS(fences->pFences[i]), 0);
    }
    if (out)
        call_commit(call);
}

VkResult qprof_QueuePresentKHR(VkQueue handle, const VkPresentInfoKHR *info)
{
    struct device *device = device_from(handle);
    struct sb_operand queue = queue_operand(queue_from(device, handle));
    struct call call;

    call_begin(&call, device, SB_CALL_QueuePresentKHR);
    VkResult result = display_present(device, handle, info);
    finish_present(&call, result, queue, info);
    if (device->has_marks)
        budget_presented(&device->timing->budget, now_ns());
    return result;
}

VkResult qprof_WaitForPresentKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t id,
                                 uint64_t timeout_ns)
{
    struct device *device = device_from(handle);
    struct call_wait wait = {SB_OP_PRESENT_ID, 1, &swapchain, &id, timeout_ns, false};
    struct call call;

    call_begin(&call, device, SB_CALL_WaitForPresentKHR);
    return call_finish_wait(&call, device->vk.WaitForPresentKHR(handle, swapchain, id, timeout_ns),
                            &wait);
}

VkResult qprof_WaitForPresent2KHR(VkDevice handle, VkSwapchainKHR swapchain,
                                  const VkPresentWait2InfoKHR *info)
{
    struct device *device = device_from(handle);
    struct call_wait wait = {SB_OP_PRESENT_ID, 1,    &swapchain, &info->presentId,
                             info->timeout,    false};
    struct call call;

    call_begin(&call, device, SB_CALL_WaitForPresent2KHR);
    return call_finish_wait(&call, device->vk.WaitForPresent2KHR(handle, swapchain, info), &wait);
}
