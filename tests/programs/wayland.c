/* Presents to a Wayland surface, and then takes it apart in a wrong order, as games do. */
#include "common/gpu.h"

#include <string.h>
#include <wayland-client.h>

#include <vulkan/vulkan_wayland.h>

static struct gpu gpu;
static struct wl_display *display;
static struct wl_compositor *compositor;
static struct wl_surface *window;
static VkSurfaceKHR surface;
static VkSwapchainKHR swapchain;

static void on_global(void *data, struct wl_registry *registry, uint32_t name,
                      const char *interface, uint32_t version)
{
    if (!strcmp(interface, wl_compositor_interface.name))
        compositor = wl_registry_bind(registry, name, &wl_compositor_interface, 1);
}

static void open_window(void)
{
    static const struct wl_registry_listener listener = {on_global};

    display = wl_display_connect(NULL);
    REQUIRE(display);

    struct wl_registry *registry = wl_display_get_registry(display);
    wl_registry_add_listener(registry, &listener, NULL);
    REQUIRE(wl_display_roundtrip(display) >= 0 && compositor);
    wl_registry_destroy(registry);
    window = wl_compositor_create_surface(compositor);
}

static void make_swapchain(void)
{
    PFN_vkCreateWaylandSurfaceKHR create =
        (void *)vkGetInstanceProcAddr(gpu.instance, "vkCreateWaylandSurfaceKHR");

    CHECK(create(gpu.instance,
                 &(VkWaylandSurfaceCreateInfoKHR){VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR,
                                                  .display = display, .surface = window},
                 NULL, &surface));

    const VkSwapchainCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = surface,
        .minImageCount = 4,
        .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
        .imageExtent = {16, 16},
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = VK_PRESENT_MODE_MAILBOX_KHR,
    };
    CHECK(vkCreateSwapchainKHR(gpu.device, &info, NULL, &swapchain));
}

/* The surface has no role, so the last frame's feedback stays pending. */
static void start_and_present(void)
{
    gpu_init(&gpu, &(struct gpu_options){.instance_extensions =
                                             NAMES("VK_KHR_surface", "VK_KHR_wayland_surface"),
                                         .device_extensions = NAMES("VK_KHR_swapchain")});
    open_window();
    make_swapchain();

    VkFence fence = gpu_fence(&gpu);
    for (int frame = 0; frame < 3; frame++) {
        uint32_t index;

        REQUIRE(wl_display_roundtrip(display) >= 0);
        CHECK(vkAcquireNextImageKHR(gpu.device, swapchain, UINT64_MAX, VK_NULL_HANDLE, fence,
                                    &index));
        gpu_wait(&gpu, fence);
        CHECK(vkQueuePresentKHR(gpu.queues[0].handle,
                                &(VkPresentInfoKHR){VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                                    .swapchainCount = 1, .pSwapchains = &swapchain,
                                                    .pImageIndices = &index}));
    }
    CHECK(vkDeviceWaitIdle(gpu.device));
    vkDestroyFence(gpu.device, fence, NULL);
}

static void window_first(void)
{
    start_and_present();
    wl_surface_destroy(window);
    REQUIRE(wl_display_roundtrip(display) >= 0);
    vkDestroySwapchainKHR(gpu.device, swapchain, NULL);
    vkDestroySurfaceKHR(gpu.instance, surface, NULL);
    /* It fails after a protocol error. */
    REQUIRE(wl_display_roundtrip(display) >= 0);
    wl_compositor_destroy(compositor);
    wl_display_disconnect(display);
    gpu_finish(&gpu);
}

/* The swapchain is never destroyed. */
static void connection_first(void)
{
    start_and_present();
    wl_surface_destroy(window);
    wl_compositor_destroy(compositor);
    wl_display_disconnect(display);
    gpu_finish(&gpu);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"window-first", window_first},
                                                {"connection-first", connection_first}};

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
