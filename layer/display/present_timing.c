/* VK_EXT_present_timing, turned on by the layer. Each present asks for one time, and first reads
 * those that have come. */
#include <stdlib.h>

#include "display/source.h"
#include "display/timing_report.h"

/* A present that asks for a time fails if the swapchain's queue of results is full. */
#define QUEUE_SIZE 32
#define MAX_DOMAINS 16

/* A present's id is its frame number plus 1. */
struct timing_watch {
    struct display_watch base;
    uint32_t room;       /* in the queue of results */
    uint32_t refresh_ns; /* 0 if it is not known, or varies */
    uint64_t properties_counter, domains_counter;
    bool has_domain;

    uint64_t id;
    VkPresentId2KHR ids;
    VkPresentTimingInfoEXT request;
    VkPresentTimingsInfoEXT requests;
};

static void read_refresh(struct timing_watch *watch)
{
    struct device *device = watch->base.device;
    VkSwapchainTimingPropertiesEXT properties = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_TIMING_PROPERTIES_EXT};
    VkResult result = device->vk.GetSwapchainTimingPropertiesEXT(
        device->handle, watch->base.swapchain, &properties, &watch->properties_counter);
    bool is_fixed =
        result == VK_SUCCESS && properties.refreshInterval == properties.refreshDuration;

    watch->refresh_ns = is_fixed ? (uint32_t)properties.refreshDuration : 0;
}

static void choose_domain(struct timing_watch *watch)
{
    struct device *device = watch->base.device;
    VkTimeDomainEXT domains[MAX_DOMAINS];
    uint64_t ids[MAX_DOMAINS];
    VkSwapchainTimeDomainPropertiesEXT properties = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_TIME_DOMAIN_PROPERTIES_EXT, NULL, MAX_DOMAINS, domains, ids};
    VkResult result = device->vk.GetSwapchainTimeDomainPropertiesEXT(
        device->handle, watch->base.swapchain, &properties, &watch->domains_counter);

    watch->has_domain = false;
    for (uint32_t i = 0; result >= 0 && i < properties.timeDomainCount && !watch->has_domain; i++) {
        watch->has_domain = timing_domain_is_readable(device, domains[i]);
        watch->request.timeDomainId = ids[i];
    }
}

static void start(struct display_watch *base)
{
    struct timing_watch *watch = (struct timing_watch *)base;
    struct device *device = base->device;

    if (device->vk.SetSwapchainPresentTimingQueueSizeEXT(device->handle, base->swapchain,
                                                         QUEUE_SIZE) == VK_SUCCESS)
        watch->room = QUEUE_SIZE;
    choose_domain(watch);
    read_refresh(watch);
}

static void collect(struct timing_watch *watch)
{
    struct device *device = watch->base.device;
    VkPresentStageTimeEXT times[QUEUE_SIZE];
    VkPastPresentationTimingEXT timings[QUEUE_SIZE];
    VkPastPresentationTimingInfoEXT info = {.sType =
                                                VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_INFO_EXT,
                                            .swapchain = watch->base.swapchain};
    VkPastPresentationTimingPropertiesEXT past = {
        .sType = VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_PROPERTIES_EXT,
        .presentationTimingCount = QUEUE_SIZE,
        .pPresentationTimings = timings,
    };

    for (size_t i = 0; i < QUEUE_SIZE; i++)
        timings[i] =
            (VkPastPresentationTimingEXT){.sType = VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_EXT,
                                          .presentStageCount = 1,
                                          .pPresentStages = &times[i]};
    if (device_check(device,
                     device->vk.GetPastPresentationTimingEXT(device->handle, &info, &past)) < 0)
        return;
    if (past.timingPropertiesCounter != watch->properties_counter)
        read_refresh(watch);
    if (past.timeDomainsCounter != watch->domains_counter)
        choose_domain(watch);

    /* Partial results were not asked for, so each has left the queue. */
    watch->room += past.presentationTimingCount;
    for (uint32_t i = 0; i < past.presentationTimingCount; i++) {
        struct sb_display report = {.refresh_ns = watch->refresh_ns,
                                    .source = SB_DISPLAY_PRESENT_TIMING};
        if (timing_report_read(&report, device, info.swapchain, &timings[i]))
            display_watch_report(&watch->base, timings[i].presentId - 1, report);
    }
}

static const void *extend_present(struct display_watch *base, uint64_t frame, const void *chain)
{
    struct timing_watch *watch = (struct timing_watch *)base;

    collect(watch);
    if (!watch->room || !watch->has_domain)
        return chain;
    watch->room--;
    watch->id = frame + 1;
    watch->ids = (VkPresentId2KHR){VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR, chain, 1, &watch->id};
    watch->requests = (VkPresentTimingsInfoEXT){VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT,
                                                &watch->ids, 1, &watch->request};
    return &watch->requests;
}

static void destroy(struct display_watch *base, bool is_abandoned)
{
    (void)is_abandoned;
    free(base);
}

/* The latest stage on the display whose time the surface can tell, or 0. */
static VkFlags choose_stage(const struct device *device, VkSurfaceKHR surface)
{
    VkPhysicalDeviceSurfaceInfo2KHR info = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SURFACE_INFO_2_KHR,
                                            NULL, surface};
    VkSurfaceCapabilitiesPresentId2KHR ids = {
        .sType = VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_PRESENT_ID_2_KHR};
    VkPresentTimingSurfaceCapabilitiesEXT timing = {
        .sType = VK_STRUCTURE_TYPE_PRESENT_TIMING_SURFACE_CAPABILITIES_EXT, .pNext = &ids};
    VkSurfaceCapabilities2KHR all = {.sType = VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_2_KHR,
                                     .pNext = &timing};

    if (device->instance->GetSurfaceCapabilities2(device->physical, &info, &all) != VK_SUCCESS ||
        !ids.presentId2Supported || !timing.presentTimingSupported)
        return 0;
    if (timing.presentStageQueries & VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_VISIBLE_BIT_EXT)
        return VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_VISIBLE_BIT_EXT;
    return timing.presentStageQueries & VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT;
}

struct display_watch *present_timing_watch_create(const struct device *device,
                                                  VkSwapchainCreateInfoKHR *info)
{
    static const struct display_source source = {
        .start = start, .extend_present = extend_present, .destroy = destroy};
    VkFlags stage = choose_stage(device, info->surface);
    struct timing_watch *watch = stage ? calloc(1, sizeof(*watch)) : NULL;

    if (!watch)
        return NULL;
    watch->base.source = &source;
    watch->request = (VkPresentTimingInfoEXT){.sType = VK_STRUCTURE_TYPE_PRESENT_TIMING_INFO_EXT,
                                              .presentStageQueries = stage};
    info->flags |=
        VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR | VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT;
    return &watch->base;
}
