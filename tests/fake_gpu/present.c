/* Swapchains, joined to our fences and semaphores, with VK_KHR_present_wait. */
#include "internal.h"

/* From a present to the display. */
#define LATENCY_NS 2000000

struct swapchain {
    struct object object;
    uint64_t present_id, shown_ns;
};

static VkResult create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                 const VkAllocationCallbacks *allocator, VkSwapchainKHR *out)
{
    VkResult result = device_of(handle)->CreateSwapchainKHR(handle, info, allocator, out);

    if (result == VK_SUCCESS)
        object_create(OBJECT_SWAPCHAIN, *out, sizeof(struct swapchain));
    return result;
}

static void destroy_swapchain(VkDevice handle, VkSwapchainKHR swapchain,
                              const VkAllocationCallbacks *allocator)
{
    if (swapchain)
        object_destroy(object_find(OBJECT_SWAPCHAIN, swapchain));
    device_of(handle)->DestroySwapchainKHR(handle, swapchain, allocator);
}

static VkResult acquire(VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout_ns,
                        VkSemaphore semaphore, VkFence fence, uint32_t *index)
{
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    struct device *device = device_of(handle);
    VkFence real;

    if (device->lost)
        return VK_ERROR_DEVICE_LOST;
    if (device->CreateFence(handle, &info, NULL, &real))
        fatal("cannot make a fence");
    VkResult result =
        device->AcquireNextImageKHR(handle, swapchain, timeout_ns, VK_NULL_HANDLE, real, index);
    if (result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR) {
        device->WaitForFences(handle, 1, &real, VK_TRUE, UINT64_MAX);
        lock();
        point_signal(semaphore_signal_point(semaphore, 0));
        point_signal(fence_signal_point(fence));
        unlock();
    }
    device->DestroyFence(handle, real, NULL);
    return result;
}

static VkResult acquire2(VkDevice handle, const VkAcquireNextImageInfoKHR *info, uint32_t *index)
{
    return acquire(handle, info->swapchain, info->timeout, info->semaphore, info->fence, index);
}

static void note_present_ids(const VkPresentInfoKHR *info)
{
    const VkPresentIdKHR *ids = chain_find(info->pNext, VK_STRUCTURE_TYPE_PRESENT_ID_KHR);

    lock();
    for (uint32_t i = 0; ids && ids->pPresentIds && i < info->swapchainCount; i++) {
        struct swapchain *swapchain = object_find(OBJECT_SWAPCHAIN, info->pSwapchains[i]);
        if (ids->pPresentIds[i]) {
            swapchain->present_id = ids->pPresentIds[i];
            swapchain->shown_ns = deadline_after(LATENCY_NS);
        }
    }
    announce_change();
    unlock();
}

/* It blocks until the image is drawn, as lavapipe's own does. */
static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
    struct device *device = queue_device(queue);
    VkResult result = VK_SUCCESS;

    lock();
    for (uint32_t i = 0; i < info->waitSemaphoreCount && result == VK_SUCCESS; i++) {
        struct point drawn = semaphore_wait_point(info->pWaitSemaphores[i], 0);
        result = points_await(device, &drawn, 1, true, UINT64_MAX);
    }
    unlock();
    if (result != VK_SUCCESS)
        return result;

    VkPresentInfoKHR real = *info;
    real.pNext = NULL;
    real.waitSemaphoreCount = 0;
    pthread_mutex_lock(&device->real_queue_lock);
    result = device->QueuePresentKHR(device->real_queue, &real);
    pthread_mutex_unlock(&device->real_queue_lock);
    note_present_ids(info);
    return result;
}

static VkResult wait_for_present(VkDevice handle, VkSwapchainKHR awaited, uint64_t present_id,
                                 uint64_t timeout_ns)
{
    const struct swapchain *swapchain = object_find(OBJECT_SWAPCHAIN, awaited);
    uint64_t deadline_ns = deadline_after(timeout_ns);

    device_of(handle)->waits++;
    lock();
    while (swapchain->present_id < present_id && await_change(deadline_ns))
        continue;
    uint64_t shown_ns = swapchain->present_id < present_id    ? UINT64_MAX
                        : swapchain->present_id == present_id ? swapchain->shown_ns
                                                              : 0;
    while (await_change(shown_ns < deadline_ns ? shown_ns : deadline_ns))
        continue;
    unlock();
    return shown_ns <= deadline_ns ? VK_SUCCESS : VK_TIMEOUT;
}

const struct hook present_hooks[] = {
    HOOK(CreateSwapchainKHR, create_swapchain),
    HOOK(DestroySwapchainKHR, destroy_swapchain),
    HOOK(AcquireNextImageKHR, acquire),
    HOOK(AcquireNextImage2KHR, acquire2),
    HOOK(QueuePresentKHR, present),
    FAKE(WaitForPresentKHR, wait_for_present, "VK_KHR_present_wait"),
    {0},
};
