/* Asks when each present was displayed. docs/reference/display.md describes the sources. The
 * swapchain's hooks call these, under Vulkan's own rules for the swapchain. */
#pragma once

#include "dispatch/device.h"

/* Stands for the driver's vkCreateSwapchainKHR(), and chooses a source. */
VkResult display_create_swapchain(struct device *device, const VkSwapchainCreateInfoKHR *info,
                                  const VkAllocationCallbacks *allocator,
                                  VkSwapchainKHR *swapchain);
/* Stands for the driver's vkQueuePresentKHR(). Call it before the frames are counted. */
VkResult display_present(struct device *device, VkQueue queue, const VkPresentInfoKHR *info);

/* Call these before the driver destroys the swapchain, or the device. */
void display_forget_swapchain(struct device *device, VkSwapchainKHR swapchain);
void display_forget_device(struct device *device);

bool display_is_gamescope(void);
