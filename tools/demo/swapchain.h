/* The window's images, each ready to be drawn to and presented. */
#pragma once

#include "device.h"

#define SWAPCHAIN_FORMAT VK_FORMAT_B8G8R8A8_UNORM
#define SWAPCHAIN_MAX_IMAGES 16

struct swapchain_image {
    VkImage handle;
    VkImageView view;
    VkFramebuffer framebuffer;

    /* Per image, not per frame: only its next acquire shows that a present is done with this. */
    VkSemaphore drawn;
};

struct swapchain {
    VkSwapchainKHR handle;
    VkExtent2D extent;
    uint32_t image_count;
    struct swapchain_image images[SWAPCHAIN_MAX_IMAGES];
};

void swapchain_init(struct swapchain *swapchain, const struct device *device, VkRenderPass pass);

/* The device must be idle. */
void swapchain_finish(struct swapchain *swapchain, const struct device *device);
