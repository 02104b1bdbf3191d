/* Notes the display times that the game reads. The layer never asks for any itself, since each is
 * given out only once. */
#include "common/clock.h"
#include "dispatch/device.h"
#include "recorder/recorder.h"

#define CLOCK_ATTEMPTS 3
#define MAX_CLOCK_SPREAD_NS 200000

VkResult qprof_GetPastPresentationTimingGOOGLE(VkDevice handle, VkSwapchainKHR swapchain,
                                               uint32_t *count,
                                               VkPastPresentationTimingGOOGLE *timings)
{
    struct device *device = device_from(handle);
    VkResult result = device->vk.GetPastPresentationTimingGOOGLE(handle, swapchain, count, timings);

    for (uint32_t i = 0; device_check(device, result) >= 0 && timings && i < *count; i++) {
        struct sb_display display = {
            .time_ns = now_ns(),
            .displayed_ns = timings[i].actualPresentTime,
            .swapchain = HANDLE_BITS(swapchain),
            .present_id = timings[i].presentID,
            .id_role = SB_OP_GOOGLE_PRESENT_ID,
            .device = device->id,
        };
        display.clock_ns = (uint64_t)display.time_ns;
        if (display.displayed_ns)
            recorder_write(SB_DISPLAY, &display, NULL, 0);
    }
    return result;
}

/* A stage's time is 0 if it is not known, as for an image that was replaced before its turn. */
static const VkPresentStageTimeEXT *find_stage(const VkPastPresentationTimingEXT *timing,
                                               VkFlags stage)
{
    for (uint32_t i = 0; i < timing->presentStageCount; i++) {
        if (timing->pPresentStages[i].stage == stage && timing->pPresentStages[i].time)
            return &timing->pPresentStages[i];
    }
    return NULL;
}

/* VUID-VkCalibratedTimestampInfoKHR-timeDomain-02354: a swapchain's clock need not be on offer. */
static bool offers_local_clock(const struct device_features *features, VkTimeDomainEXT domain)
{
    return (domain == VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT &&
            features->calibrates_present_stage) ||
           (domain == VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT && features->calibrates_swapchain);
}

/* Returns 0 if the clock cannot be read. */
static uint64_t read_clock(struct device *device, const VkCalibratedTimestampInfoEXT *clock)
{
    uint64_t value = 0, deviation_ns;

    if (clock->timeDomain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT)
        return (uint64_t)now_ns();
    if (clock->timeDomain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT)
        return (uint64_t)clock_read_ns(CLOCK_MONOTONIC_RAW);
    if (!offers_local_clock(&device->features, clock->timeDomain) ||
        !device->GetCalibratedTimestamps)
        return 0;

    VkResult result =
        device->GetCalibratedTimestamps(device->handle, 1, clock, &value, &deviation_ns);
    return device_check(device, result) == VK_SUCCESS ? value : 0;
}

static void record_timing(struct device *device, VkSwapchainKHR swapchain,
                          const VkPastPresentationTimingEXT *timing)
{
    const VkPresentStageTimeEXT *stage =
        find_stage(timing, VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_VISIBLE_BIT_EXT);

    if (!stage)
        stage = find_stage(timing, VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT);
    if (!stage)
        return;

    VkSwapchainCalibratedTimestampInfoEXT local = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT,
        .swapchain = swapchain,
        /* VUID-VkSwapchainCalibratedTimestampInfoEXT-presentStage-requiredbitmask */
        .presentStage = stage->stage,
        .timeDomainId = timing->timeDomainId,
    };
    VkCalibratedTimestampInfoEXT clock = {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, &local,
                                          timing->timeDomain};
    struct sb_display display = {
        .displayed_ns = stage->time,
        .swapchain = HANDLE_BITS(swapchain),
        .present_id = timing->presentId,
        .id_role = SB_OP_PRESENT_ID,
        .device = device->id,
    };

    for (int i = 0; i < CLOCK_ATTEMPTS; i++) {
        int64_t before_ns = now_ns();
        display.clock_ns = read_clock(device, &clock);
        int64_t spread_ns = now_ns() - before_ns;

        display.time_ns = before_ns + spread_ns / 2;
        if (display.clock_ns && spread_ns <= MAX_CLOCK_SPREAD_NS) {
            recorder_write(SB_DISPLAY, &display, NULL, 0);
            return;
        }
    }
}

/* A report that is not complete will come again. */
VkResult qprof_GetPastPresentationTimingEXT(VkDevice handle,
                                            const VkPastPresentationTimingInfoEXT *info,
                                            VkPastPresentationTimingPropertiesEXT *properties)
{
    struct device *device = device_from(handle);
    VkResult result = device->vk.GetPastPresentationTimingEXT(handle, info, properties);
    const VkPastPresentationTimingEXT *timings =
        device_check(device, result) >= 0 ? properties->pPresentationTimings : NULL;

    for (uint32_t i = 0; timings && i < properties->presentationTimingCount; i++) {
        if (timings[i].reportComplete && timings[i].presentId)
            record_timing(device, info->swapchain, &timings[i]);
    }
    return result;
}
