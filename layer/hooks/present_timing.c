/* Notes the display times that the game reads. The layer then asks the driver for none itself,
 * since each is given out only once. */
#include "common/clock.h"
#include "dispatch/device.h"
#include "display/timing_report.h"
#include "recorder/recorder.h"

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
        struct sb_display display = {
            .swapchain = HANDLE_BITS(info->swapchain),
            .present_id = timings[i].presentId,
            .id_role = SB_OP_PRESENT_ID,
            .device = device->id,
        };
        if (timings[i].reportComplete && timings[i].presentId &&
            timing_report_read(&display, device, info->swapchain, &timings[i]))
            recorder_write(SB_DISPLAY, &display, NULL, 0);
    }
    return result;
}
