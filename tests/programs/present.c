/* Presents through two swapchains in a row, mostly to a headless surface. The scenario is how it
 * learns that an image was displayed. Where it is told the time, it prints that in CLOCK_MONOTONIC.
 */
#include "common/debug.h"
#include "fake_gpu/fake_gpu.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xcb/present.h>

#include <vulkan/vulkan_xcb.h>

#define LOAD(name) ((PFN_##name)vkGetDeviceProcAddr(gpu.device, #name))

static struct gpu gpu;
static void (*present)(VkPresentInfoKHR info, uint64_t id);
static VkTimeDomainKHR domain;
static VkPresentStageFlagsEXT stages;
static VkSwapchainKHR previous;
static xcb_connection_t *x;
static xcb_window_t window;
static xcb_pixmap_t pixmap;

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

static void present_and_wait(VkPresentInfoKHR info, uint64_t id)
{
    const VkPresentIdKHR ids = {VK_STRUCTURE_TYPE_PRESENT_ID_KHR, NULL, 1, &id};

    info.pNext = &ids;
    CHECK(vkQueuePresentKHR(gpu.queues[0].handle, &info));
    CHECK(vkWaitForPresentKHR(gpu.device, info.pSwapchains[0], id, UINT64_MAX));
}

static void present_with_google_timing(VkPresentInfoKHR info, uint64_t id)
{
    const VkPresentTimeGOOGLE time = {.presentID = id % 2};
    const VkPresentTimesInfoGOOGLE times = {VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE, NULL, 1,
                                            &time};
    VkPastPresentationTimingGOOGLE timing;
    uint32_t count;

    info.pNext = &times;
    CHECK(vkQueuePresentKHR(gpu.queues[0].handle, &info));
    sleep_ms(5);
    CHECK(vkGetPastPresentationTimingGOOGLE(gpu.device, info.pSwapchains[0], &count, NULL));
    REQUIRE(count == 1);
    CHECK(vkGetPastPresentationTimingGOOGLE(gpu.device, info.pSwapchains[0], &count, &timing));
    printf("%" PRIu64 "\n", timing.actualPresentTime);
}

static bool domain_is_calibrateable(void)
{
    PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR get =
        (PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR)vkGetInstanceProcAddr(
            gpu.instance, "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR");
    VkTimeDomainKHR domains[8];
    uint32_t count = COUNT(domains);

    CHECK(get(gpu.physical, &count, domains));
    while (count && domains[count - 1] != domain)
        count--;
    return count;
}

/* The tightest of many readings. */
static uint64_t domain_offset_ns(VkSwapchainKHR swapchain, VkPresentStageFlagsEXT stage)
{
    const VkSwapchainCalibratedTimestampInfoEXT local = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, swapchain, stage,
        FAKE_GPU_TIME_DOMAIN_ID(domain)};
    const VkCalibratedTimestampInfoKHR clocks[] = {
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_KHR, NULL, VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR},
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_KHR, &local, domain},
    };
    uint64_t best_ns = UINT64_MAX, values[2], deviation_ns;

    for (int i = 0; i < 10; i++) {
        CHECK(LOAD(vkGetCalibratedTimestampsKHR)(gpu.device, 2, clocks, values, &deviation_ns));
        best_ns = values[1] - values[0] < best_ns ? values[1] - values[0] : best_ns;
    }
    return best_ns;
}

static void present_with_timing(VkPresentInfoKHR info, uint64_t id)
{
    const VkPresentTimingInfoEXT request = {
        .sType = VK_STRUCTURE_TYPE_PRESENT_TIMING_INFO_EXT,
        .timeDomainId = FAKE_GPU_TIME_DOMAIN_ID(domain),
        .presentStageQueries = stages,
    };
    const VkPresentTimingsInfoEXT requests = {VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT, NULL, 1,
                                              &request};
    const VkPresentId2KHR ids = {VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR, &requests, 1, &id};
    const VkPastPresentationTimingInfoEXT query = {
        VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_INFO_EXT, .swapchain = info.pSwapchains[0]};
    VkPresentStageTimeEXT times[4];
    VkPastPresentationTimingEXT timing = {VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_EXT,
                                          .presentStageCount = 4, .pPresentStages = times};
    VkPastPresentationTimingPropertiesEXT properties = {
        VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_PROPERTIES_EXT};

    info.pNext = &ids;
    CHECK(vkQueuePresentKHR(gpu.queues[0].handle, &info));
    sleep_ms(5);
    CHECK(LOAD(vkGetPastPresentationTimingEXT)(gpu.device, &query, &properties));
    REQUIRE(properties.presentationTimingCount == 1);
    properties.pPresentationTimings = &timing;
    CHECK(LOAD(vkGetPastPresentationTimingEXT)(gpu.device, &query, &properties));

    const VkPresentStageTimeEXT *last = &times[timing.presentStageCount - 1];
    if (domain_is_calibrateable())
        printf("%" PRIu64 "\n", last->time - domain_offset_ns(query.swapchain, last->stage));
}

/* Whatever the layer turns on for itself stays out of sight. */
static void present_unaware(VkPresentInfoKHR info, uint64_t id)
{
    REQUIRE(!LOAD(vkWaitForPresentKHR) && !LOAD(vkGetPastPresentationTimingEXT));
    CHECK(vkQueuePresentKHR(gpu.queues[0].handle, &info));
    sleep_ms(5);
}

/* Does what Mesa does on a GPU, since lavapipe only copies its images to the server. */
static void present_a_pixmap(VkPresentInfoKHR info, uint64_t id)
{
    CHECK(vkQueuePresentKHR(gpu.queues[0].handle, &info));
    xcb_present_pixmap(x, window, pixmap, (uint32_t)id - 99, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                       NULL);
    xcb_flush(x);

    xcb_present_complete_notify_event_t *event = (void *)xcb_wait_for_event(x);
    REQUIRE(event && event->response_type == XCB_GE_GENERIC && event->serial == id - 99);
    printf("%" PRIu64 "\n", event->ust * 1000);
    free(event);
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

    CHECK(vkQueueSubmit(gpu.queues[0].handle, 1, &batch, VK_NULL_HANDLE));
    present((VkPresentInfoKHR){VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, NULL, 1, &drawn, 1, &swapchain,
                               &index},
            id);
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
        .oldSwapchain = previous,
        .flags = stages ? VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR |
                              VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT
                        : 0,
    };
    VkSwapchainKHR swapchain;

    CHECK(vkCreateSwapchainKHR(gpu.device, &info, NULL, &swapchain));
    vkDestroySwapchainKHR(gpu.device, previous, NULL);
    previous = swapchain;
    if (stages)
        CHECK(LOAD(vkSetSwapchainPresentTimingQueueSizeEXT)(gpu.device, swapchain, 1));
    for (unsigned i = 0; i < frames; i++)
        draw_frame(swapchain, 100 + i);
}

static void run(void (*how)(VkPresentInfoKHR, uint64_t), const char *const *extensions)
{
    const VkHeadlessSurfaceCreateInfoEXT info = {
        VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    VkSurfaceKHR surface;

    present = how;
    gpu_init(&gpu, &(struct gpu_options){
                       .instance_extensions = NAMES("VK_KHR_surface", "VK_EXT_headless_surface"),
                       .device_extensions = extensions,
                   });
    CHECK(vkCreateHeadlessSurfaceEXT(gpu.instance, &info, NULL, &surface));
    run_swapchain(surface, VK_PRESENT_MODE_FIFO_KHR, 3);
    run_swapchain(surface, VK_PRESENT_MODE_MAILBOX_KHR, 2);
    vkDestroySwapchainKHR(gpu.device, previous, NULL);
    vkDestroySurfaceKHR(gpu.instance, surface, NULL);
    gpu_finish(&gpu);
}

static void x11(void)
{
    x = xcb_connect(NULL, NULL);
    REQUIRE(!xcb_connection_has_error(x));

    const xcb_screen_t *screen = xcb_setup_roots_iterator(xcb_get_setup(x)).data;
    window = xcb_generate_id(x);
    pixmap = xcb_generate_id(x);
    xcb_create_window(x, 0, window, screen->root, 0, 0, 64, 48, 0, 0, 0, 0, NULL);
    xcb_create_pixmap(x, screen->root_depth, pixmap, window, 64, 48);
    xcb_present_select_input(x, xcb_generate_id(x), window, XCB_PRESENT_EVENT_MASK_COMPLETE_NOTIFY);
    xcb_map_window(x, window);

    const VkXcbSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR, NULL, 0,
                                            x, window};
    VkSurfaceKHR surface;

    present = present_a_pixmap;
    gpu_init(&gpu, &(struct gpu_options){
                       .instance_extensions = NAMES("VK_KHR_surface", "VK_KHR_xcb_surface"),
                       .device_extensions = NAMES("VK_KHR_swapchain"),
                   });
    CHECK(((PFN_vkCreateXcbSurfaceKHR)vkGetInstanceProcAddr(gpu.instance, "vkCreateXcbSurfaceKHR"))(
        gpu.instance, &info, NULL, &surface));
    run_swapchain(surface, VK_PRESENT_MODE_FIFO_KHR, 20);
    run_swapchain(surface, VK_PRESENT_MODE_FIFO_KHR, 20);
    vkDestroySwapchainKHR(gpu.device, previous, NULL);
    vkDestroySurfaceKHR(gpu.instance, surface, NULL);
    xcb_disconnect(x);
    gpu_finish(&gpu);
}

static void run_timing(VkTimeDomainKHR in_domain, VkPresentStageFlagsEXT of_stages)
{
    domain = in_domain;
    stages = of_stages;
    run(present_with_timing, NAMES("VK_KHR_swapchain", "VK_KHR_present_id2",
                                   "VK_KHR_calibrated_timestamps", "VK_EXT_present_timing"));
}

static void unaware(void)
{
    run(present_unaware, NAMES("VK_KHR_swapchain"));
}

static void waits(void)
{
    run(present_and_wait, NAMES("VK_KHR_swapchain", "VK_KHR_present_id", "VK_KHR_present_wait"));
}

static void google(void)
{
    run(present_with_google_timing, NAMES("VK_KHR_swapchain", "VK_GOOGLE_display_timing"));
}

static void monotonic(void)
{
    run_timing(VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR, VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT);
}

static void stage_local(void)
{
    run_timing(VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT, 0xf);
}

static void swapchain_local(void)
{
    run_timing(VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT, 0x7);
}

static void early_stages(void)
{
    run_timing(VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT, 0x3);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"waits", waits},
        {"unaware", unaware},
        {"x11", x11},
        {"google", google},
        {"monotonic", monotonic},
        {"stage-local", stage_local},
        {"swapchain-local", swapchain_local},
        {"early-stages", early_stages},
    };

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
