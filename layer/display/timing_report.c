#include "display/timing_report.h"

#include "common/clock.h"
#include "display/clock_pair.h"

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

bool timing_domain_is_readable(const struct device *device, VkTimeDomainEXT domain)
{
    return domain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT ||
           domain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT ||
           (offers_local_clock(&device->features, domain) && device->GetCalibratedTimestamps);
}

struct timing_clock {
    struct device *device;
    const VkCalibratedTimestampInfoEXT *info;
};

static uint64_t read_clock(const void *data)
{
    struct device *device = ((const struct timing_clock *)data)->device;
    const VkCalibratedTimestampInfoEXT *clock = ((const struct timing_clock *)data)->info;
    uint64_t value = 0, deviation_ns;

    if (clock->timeDomain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT)
        return (uint64_t)now_ns();
    if (clock->timeDomain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT)
        return (uint64_t)clock_read_ns(CLOCK_MONOTONIC_RAW);
    if (!timing_domain_is_readable(device, clock->timeDomain))
        return 0;

    VkResult result =
        device->GetCalibratedTimestamps(device->handle, 1, clock, &value, &deviation_ns);
    return device_check(device, result) == VK_SUCCESS ? value : 0;
}

bool timing_report_read(struct sb_display *report, struct device *device, VkSwapchainKHR swapchain,
                        const VkPastPresentationTimingEXT *timing)
{
    const VkPresentStageTimeEXT *stage =
        find_stage(timing, VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_VISIBLE_BIT_EXT);

    if (!stage)
        stage = find_stage(timing, VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT);
    if (!stage)
        return false;

    VkSwapchainCalibratedTimestampInfoEXT local = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT,
        .swapchain = swapchain,
        /* VUID-VkSwapchainCalibratedTimestampInfoEXT-presentStage-requiredbitmask */
        .presentStage = stage->stage,
        .timeDomainId = timing->timeDomainId,
    };
    VkCalibratedTimestampInfoEXT clock = {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, &local,
                                          timing->timeDomain};

    report->displayed_ns = stage->time;
    return clock_pair_read(report, read_clock, &(struct timing_clock){device, &clock});
}
