/* Reads what VK_EXT_present_timing tells of a present, whether the game or the layer asked. */
#pragma once

#include "dispatch/device.h"

bool timing_domain_is_readable(const struct device *device, VkTimeDomainEXT domain);

/* Sets the three times of `report`. Returns false if there is no display time, or if its clock
 * cannot be read. */
bool timing_report_read(struct sb_display *report, struct device *device, VkSwapchainKHR swapchain,
                        const VkPastPresentationTimingEXT *timing);
