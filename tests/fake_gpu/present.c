/* Swapchains, joined to our fences and semaphores, with present waits and present timing. */
#include "internal.h"

#define MAX_REPORTS 64
#define TIMING_FLAGS                                                                               \
    (VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR | VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT)
#define REFRESH_NS 10000000

struct report {
    uint64_t id, shown_ns, domain_id;
    VkPresentStageFlagsEXT stages;
};

struct swapchain {
    struct object object;
    uint64_t present_id, shown_ns;
    struct report reports[MAX_REPORTS];
    uint32_t report_count, reports_read;
    uint32_t queue_size; /* for present timing; 0 until it is set */
    VkSwapchainCreateFlagsKHR flags;
    bool is_retired;
};

static VkResult create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                 const VkAllocationCallbacks *allocator, VkSwapchainKHR *out)
{
    VkSwapchainCreateInfoKHR real = *info;

    real.flags &= ~TIMING_FLAGS;
    if (info->oldSwapchain) {
        struct swapchain *old = object_find(OBJECT_SWAPCHAIN, info->oldSwapchain);
        lock();
        old->is_retired = true;
        unlock();
    }

    VkResult result = device_of(handle)->CreateSwapchainKHR(handle, &real, allocator, out);
    if (result == VK_SUCCESS) {
        struct swapchain *swapchain = object_create(OBJECT_SWAPCHAIN, *out, sizeof(*swapchain));
        swapchain->flags = info->flags;
    }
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

static void add_report(struct swapchain *swapchain, struct report report)
{
    if (swapchain->report_count == MAX_REPORTS)
        fatal("too many presents with timing");
    swapchain->reports[swapchain->report_count++] = report;
}

static void note_present_ids(const VkPresentInfoKHR *info)
{
    const void *chain = info->pNext;
    const VkPresentIdKHR *ids = chain_find(chain, VK_STRUCTURE_TYPE_PRESENT_ID_KHR);
    const VkPresentId2KHR *ids2 = chain_find(chain, VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR);
    const VkPresentTimingsInfoEXT *ext =
        chain_find(chain, VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT);
    const VkPresentTimesInfoGOOGLE *google =
        chain_find(chain, VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE);
    uint64_t shown_ns = deadline_after(FAKE_GPU_LATENCY_NS);

    lock();
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        struct swapchain *swapchain = object_find(OBJECT_SWAPCHAIN, info->pSwapchains[i]);
        if (ids && ids->pPresentIds && ids->pPresentIds[i]) {
            swapchain->present_id = ids->pPresentIds[i];
            swapchain->shown_ns = shown_ns;
        }
        if (google)
            add_report(swapchain, (struct report){google->pTimes[i].presentID, shown_ns});
        if (ext && swapchain->flags != TIMING_FLAGS)
            fatal("present timing on a swapchain without its flags");
        if (ext && swapchain->report_count - swapchain->reports_read >= swapchain->queue_size)
            fatal("the queue of present timings is full");
        if (ext)
            add_report(swapchain, (struct report){ids2 ? ids2->pPresentIds[i] : 0, shown_ns,
                                                  ext->pTimingInfos[i].timeDomainId,
                                                  ext->pTimingInfos[i].presentStageQueries});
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
    if (swapchain->is_retired)
        fatal("a present wait on a retired swapchain");
    unlock();
    return shown_ns <= deadline_ns ? VK_SUCCESS : VK_TIMEOUT;
}

/* Gives out the reports that are due, or with `take` false only counts them. */
static const struct report *read_reports(VkSwapchainKHR handle, bool take, uint32_t *count,
                                         VkResult *result)
{
    struct swapchain *swapchain = object_find(OBJECT_SWAPCHAIN, handle);
    uint32_t due = 0;

    lock();
    const struct report *first = swapchain->reports + swapchain->reports_read;
    while (swapchain->reports_read + due < swapchain->report_count &&
           first[due].shown_ns + FAKE_GPU_PANEL_NS <= monotonic_ns())
        due++;
    *result = take && *count < due ? VK_INCOMPLETE : VK_SUCCESS;
    if (*result == VK_SUCCESS)
        *count = due;
    swapchain->reports_read += take ? *count : 0;
    unlock();
    return first;
}

static VkResult get_google_timing(VkDevice handle, VkSwapchainKHR swapchain, uint32_t *count,
                                  VkPastPresentationTimingGOOGLE *out)
{
    VkResult result;
    const struct report *reports = read_reports(swapchain, out, count, &result);

    for (uint32_t i = 0; out && i < *count; i++)
        out[i] = (VkPastPresentationTimingGOOGLE){
            .presentID = reports[i].id,
            .actualPresentTime = reports[i].shown_ns,
            .earliestPresentTime = reports[i].shown_ns - FAKE_GPU_PANEL_NS,
        };
    return result;
}

static void describe_report(const struct report *report, VkPastPresentationTimingEXT *out)
{
    const uint64_t times_ns[] = {report->shown_ns - FAKE_GPU_LATENCY_NS,
                                 report->shown_ns - FAKE_GPU_PANEL_NS, report->shown_ns,
                                 report->shown_ns + FAKE_GPU_PANEL_NS};

    out->presentId = report->id;
    out->timeDomain = (VkTimeDomainKHR)(report->domain_id - FAKE_GPU_TIME_DOMAIN_ID(0));
    out->timeDomainId = report->domain_id;
    out->reportComplete = VK_TRUE;
    out->presentStageCount = 0;
    for (uint32_t i = 0; i < COUNT(times_ns); i++) {
        if (report->stages & 1u << i)
            out->pPresentStages[out->presentStageCount++] = (VkPresentStageTimeEXT){
                1u << i, clock_in_domain(times_ns[i], out->timeDomain, 1u << i)};
    }
}

static VkResult get_timing(VkDevice handle, const VkPastPresentationTimingInfoEXT *info,
                           VkPastPresentationTimingPropertiesEXT *properties)
{
    VkPastPresentationTimingEXT *out = properties->pPresentationTimings;
    VkResult result;
    const struct report *reports =
        read_reports(info->swapchain, out, &properties->presentationTimingCount, &result);

    for (uint32_t i = 0; out && i < properties->presentationTimingCount; i++)
        describe_report(&reports[i], &out[i]);
    return result;
}

static VkResult set_queue_size(VkDevice handle, VkSwapchainKHR sized, uint32_t size)
{
    struct swapchain *swapchain = object_find(OBJECT_SWAPCHAIN, sized);

    swapchain->queue_size = size;
    return VK_SUCCESS;
}

static VkResult get_timing_properties(VkDevice handle, VkSwapchainKHR swapchain,
                                      VkSwapchainTimingPropertiesEXT *out, uint64_t *counter)
{
    out->refreshDuration = out->refreshInterval = REFRESH_NS;
    *counter = 0;
    return VK_SUCCESS;
}

static VkResult get_domains(VkDevice handle, VkSwapchainKHR swapchain,
                            VkSwapchainTimeDomainPropertiesEXT *out, uint64_t *counter)
{
    static const VkTimeDomainKHR domains[] = {VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT,
                                              VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT,
                                              VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR};

    if (out->timeDomainCount < COUNT(domains))
        fatal("no room for the swapchain's time domains");
    out->timeDomainCount = COUNT(domains);
    for (uint32_t i = 0; i < COUNT(domains); i++) {
        out->pTimeDomains[i] = domains[i];
        out->pTimeDomainIds[i] = FAKE_GPU_TIME_DOMAIN_ID(domains[i]);
    }
    *counter = 0;
    return VK_SUCCESS;
}

static VkResult get_capabilities(VkPhysicalDevice physical,
                                 const VkPhysicalDeviceSurfaceInfo2KHR *info,
                                 VkSurfaceCapabilities2KHR *out)
{
    VkResult result =
        instance_of(physical)->GetPhysicalDeviceSurfaceCapabilities2KHR(physical, info, out);
    VkSurfaceCapabilitiesPresentId2KHR *ids =
        chain_find(out->pNext, VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_PRESENT_ID_2_KHR);
    VkPresentTimingSurfaceCapabilitiesEXT *timing =
        chain_find(out->pNext, VK_STRUCTURE_TYPE_PRESENT_TIMING_SURFACE_CAPABILITIES_EXT);

    if (ids)
        ids->presentId2Supported = VK_TRUE;
    if (timing) {
        timing->presentTimingSupported = VK_TRUE;
        timing->presentStageQueries = 0xf;
    }
    return result;
}

const struct hook present_hooks[] = {
    HOOK(CreateSwapchainKHR, create_swapchain),
    HOOK(DestroySwapchainKHR, destroy_swapchain),
    HOOK(AcquireNextImageKHR, acquire),
    HOOK(AcquireNextImage2KHR, acquire2),
    HOOK(QueuePresentKHR, present),
    FAKE(WaitForPresentKHR, wait_for_present, "VK_KHR_present_wait"),
    FAKE(GetPastPresentationTimingGOOGLE, get_google_timing, "VK_GOOGLE_display_timing"),
    FAKE(GetPastPresentationTimingEXT, get_timing, "VK_EXT_present_timing"),
    FAKE(SetSwapchainPresentTimingQueueSizeEXT, set_queue_size, "VK_EXT_present_timing"),
    FAKE(GetSwapchainTimingPropertiesEXT, get_timing_properties, "VK_EXT_present_timing"),
    FAKE(GetSwapchainTimeDomainPropertiesEXT, get_domains, "VK_EXT_present_timing"),
    HOOK(GetPhysicalDeviceSurfaceCapabilities2KHR, get_capabilities),
    {0},
};
