#include "swapchain.h"

#include "check.h"

#define MAX_FORMATS 128

static VkColorSpaceKHR find_colour_space(const struct device *device)
{
    VkSurfaceFormatKHR formats[MAX_FORMATS];
    uint32_t count = MAX_FORMATS;

    CHECK(vkGetPhysicalDeviceSurfaceFormatsKHR(device->physical, device->surface, &count, formats));
    for (uint32_t i = 0; i < count; i++) {
        if (formats[i].format == SWAPCHAIN_FORMAT)
            return formats[i].colorSpace;
    }
    die("the window does not take 8-bit BGRA");
}

static void init_image(struct swapchain_image *image, const struct device *device,
                       VkRenderPass pass, VkExtent2D extent)
{
    const VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = image->handle,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = SWAPCHAIN_FORMAT,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1},
    };
    const VkFramebufferCreateInfo framebuffer = {
        .sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
        .renderPass = pass,
        .attachmentCount = 1,
        .pAttachments = &image->view,
        .width = extent.width,
        .height = extent.height,
        .layers = 1,
    };
    const VkSemaphoreCreateInfo semaphore = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};

    CHECK(vkCreateImageView(device->handle, &view, NULL, &image->view));
    CHECK(vkCreateFramebuffer(device->handle, &framebuffer, NULL, &image->framebuffer));
    CHECK(vkCreateSemaphore(device->handle, &semaphore, NULL, &image->drawn));
    device_name(device, VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)image->drawn, "image drawn");
}

void swapchain_init(struct swapchain *swapchain, const struct device *device, VkRenderPass pass)
{
    VkSurfaceCapabilitiesKHR surface;
    VkImage images[SWAPCHAIN_MAX_IMAGES];

    CHECK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(device->physical, device->surface, &surface));
    swapchain->extent = surface.currentExtent;
    if (swapchain->extent.width == UINT32_MAX)
        swapchain->extent = (VkExtent2D){WINDOW_SIZE, WINDOW_SIZE};

    const VkSwapchainCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = device->surface,
        .minImageCount = surface.minImageCount,
        .imageFormat = SWAPCHAIN_FORMAT,
        .imageColorSpace = find_colour_space(device),
        .imageExtent = swapchain->extent,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
        .preTransform = surface.currentTransform,
        /* The lowest bit, which is OPAQUE where there is that. */
        .compositeAlpha = surface.supportedCompositeAlpha & -surface.supportedCompositeAlpha,
        .presentMode = VK_PRESENT_MODE_FIFO_KHR,
    };
    CHECK(vkCreateSwapchainKHR(device->handle, &info, NULL, &swapchain->handle));

    swapchain->image_count = SWAPCHAIN_MAX_IMAGES;
    if (vkGetSwapchainImagesKHR(device->handle, swapchain->handle, &swapchain->image_count,
                                images) != VK_SUCCESS)
        die("cannot list the swapchain's images");
    for (uint32_t i = 0; i < swapchain->image_count; i++) {
        swapchain->images[i].handle = images[i];
        init_image(&swapchain->images[i], device, pass, swapchain->extent);
    }
}

void swapchain_finish(struct swapchain *swapchain, const struct device *device)
{
    for (uint32_t i = 0; i < swapchain->image_count; i++) {
        vkDestroySemaphore(device->handle, swapchain->images[i].drawn, NULL);
        vkDestroyFramebuffer(device->handle, swapchain->images[i].framebuffer, NULL);
        vkDestroyImageView(device->handle, swapchain->images[i].view, NULL);
    }
    vkDestroySwapchainKHR(device->handle, swapchain->handle, NULL);
}
