/* Presents with ids to a headless surface, through two swapchains in a row. */
#include "common/debug.h"

static struct gpu gpu;

static VkCommandBuffer make_presentable(VkImage image)
{
    const VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
        .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1},
    };
    VkCommandBuffer commands = gpu_begin(&gpu.queues[0], 0);

    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

static void draw_frame(VkSwapchainKHR swapchain, uint64_t id)
{
    VkSemaphore acquired = gpu_semaphore(&gpu), drawn = gpu_semaphore(&gpu);
    VkImage images[16];
    uint32_t count = COUNT(images), index;

    CHECK(vkGetSwapchainImagesKHR(gpu.device, swapchain, &count, images));
    CHECK(
        vkAcquireNextImageKHR(gpu.device, swapchain, UINT64_MAX, acquired, VK_NULL_HANDLE, &index));

    VkCommandBuffer commands = make_presentable(images[index]);
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo batch = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, NULL, 1, &acquired, &stage, 1, &commands, 1, &drawn};
    const VkPresentIdKHR ids = {VK_STRUCTURE_TYPE_PRESENT_ID_KHR, NULL, 1, &id};
    const VkPresentInfoKHR present = {
        VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, &ids, 1, &drawn, 1, &swapchain, &index};

    CHECK(vkQueueSubmit(gpu.queues[0].handle, 1, &batch, VK_NULL_HANDLE));
    CHECK(vkQueuePresentKHR(gpu.queues[0].handle, &present));
    CHECK(vkWaitForPresentKHR(gpu.device, swapchain, id, UINT64_MAX));
    CHECK(vkDeviceWaitIdle(gpu.device));
    vkDestroySemaphore(gpu.device, acquired, NULL);
    vkDestroySemaphore(gpu.device, drawn, NULL);
}

static void run_swapchain(VkSurfaceKHR surface, VkPresentModeKHR mode, unsigned frames)
{
    const VkSwapchainCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = surface,
        .minImageCount = 4,
        .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
        .imageExtent = {64, 48},
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = mode,
    };
    VkSwapchainKHR swapchain;

    CHECK(vkCreateSwapchainKHR(gpu.device, &info, NULL, &swapchain));
    for (unsigned i = 0; i < frames; i++)
        draw_frame(swapchain, 100 + i);
    vkDestroySwapchainKHR(gpu.device, swapchain, NULL);
}

int main(void)
{
    const VkHeadlessSurfaceCreateInfoEXT info = {
        VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    VkSurfaceKHR surface;

    gpu_init(&gpu, &(struct gpu_options){
                       .instance_extensions = NAMES("VK_KHR_surface", "VK_EXT_headless_surface"),
                       .device_extensions =
                           NAMES("VK_KHR_swapchain", "VK_KHR_present_id", "VK_KHR_present_wait"),
                   });
    CHECK(vkCreateHeadlessSurfaceEXT(gpu.instance, &info, NULL, &surface));
    run_swapchain(surface, VK_PRESENT_MODE_FIFO_KHR, 3);
    run_swapchain(surface, VK_PRESENT_MODE_MAILBOX_KHR, 2);
    vkDestroySurfaceKHR(gpu.instance, surface, NULL);
    gpu_finish(&gpu);
    return 0;
}
