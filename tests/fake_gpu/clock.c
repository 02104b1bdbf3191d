/* The GPU's counter, as a function of CLOCK_MONOTONIC, which is what lavapipe's timestamps hold. */
#include "internal.h"

#include <time.h>

static _Atomic uint64_t start_ns;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t deadline_after(uint64_t timeout_ns)
{
    uint64_t now_ns = monotonic_ns();

    return timeout_ns > UINT64_MAX - now_ns ? UINT64_MAX : now_ns + timeout_ns;
}

void clock_start(void)
{
    atomic_compare_exchange_strong(&start_ns, &(uint64_t){0}, monotonic_ns());
}

uint64_t clock_ticks(uint64_t ns)
{
    double elapsed_ns = (double)(int64_t)(ns - start_ns) - settings.wrap_ms * 1e6;
    int64_t ticks = (int64_t)(elapsed_ns * (1 + settings.drift_ppm * 1e-6) / settings.period_ns);
    uint64_t epoch_ticks = settings.wrap_ms != 0 ? 0 : settings.epoch_ticks;

    return (epoch_ticks + (uint64_t)ticks) & (UINT64_MAX >> (64 - settings.valid_bits));
}

uint64_t clock_in_domain(uint64_t ns, VkTimeDomainKHR domain, VkPresentStageFlagsEXT stage)
{
    const uint64_t epoch_ns = 1000000000000;

    if (domain == VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT)
        return ns + stage * epoch_ns;
    return domain == VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT ? ns + 3 * epoch_ns : ns;
}

bool clock_offers(VkTimeDomainKHR domain)
{
    return domain == VK_TIME_DOMAIN_DEVICE_EXT ||
           domain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT ||
           (domain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT && !settings.raw_clock_only) ||
           (domain == VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT && settings.stage_clock) ||
           (domain == VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT && settings.swapchain_clock);
}

static uint64_t read_local_clock(const VkCalibratedTimestampInfoKHR *info)
{
    const VkSwapchainCalibratedTimestampInfoEXT *local =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT);

    if (!local || local->timeDomainId != FAKE_GPU_TIME_DOMAIN_ID(info->timeDomain) ||
        !object_find(OBJECT_SWAPCHAIN, local->swapchain))
        fatal("a swapchain's time domain needs the swapchain and the domain's id");
    if (!local->presentStage)
        fatal("presentStage must not be 0");
    return clock_in_domain(monotonic_ns(), info->timeDomain, local->presentStage);
}

static VkResult get_calibrated_timestamps(VkDevice handle, uint32_t count,
                                          const VkCalibratedTimestampInfoEXT *infos, uint64_t *out,
                                          uint64_t *deviation_ns)
{
    device_of(handle)->calibrations++;

    uint64_t begin_ns = monotonic_ns();
    for (uint32_t i = 0; i < count; i++) {
        VkTimeDomainEXT domain = infos[i].timeDomain;
        if (!clock_offers(domain))
            fatal("time domain %d is not on offer", domain);
        if (domain == VK_TIME_DOMAIN_DEVICE_EXT)
            out[i] = clock_ticks(monotonic_ns() + (uint64_t)(int64_t)(settings.skew_s * 1e9));
        else if (domain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT)
            out[i] = read_clock(CLOCK_MONOTONIC_RAW);
        else if (domain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT)
            out[i] = monotonic_ns();
        else
            out[i] = read_local_clock(&infos[i]);
    }
    *deviation_ns =
        monotonic_ns() - begin_ns + (uint64_t)settings.period_ns + settings.deviation_ns;
    return VK_SUCCESS;
}

const struct hook clock_hooks[] = {
    FAKE(GetCalibratedTimestampsEXT, get_calibrated_timestamps, "VK_EXT_calibrated_timestamps"),
    FAKE(GetCalibratedTimestampsKHR, get_calibrated_timestamps, "VK_KHR_calibrated_timestamps"),
    {0},
};
