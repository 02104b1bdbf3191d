#include "display/display.h"

#include <stdlib.h>
#include <unistd.h>

#include "display/source.h"
#include "recorder/recorder.h"

bool display_is_gamescope(void)
{
    const char *socket = getenv("GAMESCOPE_WAYLAND_DISPLAY");

    return socket && *socket;
}

void display_watch_report(const struct display_watch *watch, uint64_t frame,
                          struct sb_display report)
{
    report.swapchain = HANDLE_BITS(watch->swapchain);
    report.present_id = frame;
    report.id_role = SB_OP_FRAME;
    report.device = watch->device_id;
    recorder_write(SB_DISPLAY, &report, NULL, 0);
}

static struct display_watch *find_watch(struct device *device, VkSwapchainKHR swapchain)
{
    return swapchain ? handle_map_get(&device->display_watches, HANDLE_BITS(swapchain)) : NULL;
}

static void stop(struct display_watch *watch)
{
    if (watch && watch->source->stop)
        watch->source->stop(watch);
}

/* A CPU renderer copies its images to an X server, which causes no events. */
static struct display_watch *watch_window(const struct device *device, VkSurfaceKHR handle)
{
    const struct surface *surface = surface_find(handle);

    if (!surface || !device->instance->settings.display_times)
        return NULL;
    if (surface->wl_display)
        return wayland_watch_create(surface);
    return device->is_cpu ? NULL : x11_watch_create(surface);
}

static struct display_watch *choose_source(const struct device *device,
                                           VkSwapchainCreateInfoKHR *info)
{
    struct display_watch *watch = NULL;

    if (device->features.added_present_timing)
        watch = present_timing_watch_create(device, info);
    /* Present waits have frozen NVIDIA's driver under gamescope. */
    else if (device->features.added_present_wait && !display_is_gamescope())
        watch = present_wait_watch_create();
    return watch ? watch : watch_window(device, info->surface);
}

VkResult display_create_swapchain(struct device *device, const VkSwapchainCreateInfoKHR *info,
                                  const VkAllocationCallbacks *allocator, VkSwapchainKHR *swapchain)
{
    stop(find_watch(device, info->oldSwapchain));

    VkSwapchainCreateInfoKHR extended = *info;
    struct display_watch *watch = choose_source(device, &extended);
    VkResult result =
        device->vk.CreateSwapchainKHR(device->handle, &extended, allocator, swapchain);

    if (!watch)
        return result;
    if (result != VK_SUCCESS ||
        !handle_map_set(&device->display_watches, HANDLE_BITS(*swapchain), POINTER_BITS(watch))) {
        watch->source->destroy(watch, false);
        return result;
    }
    watch->device = device;
    watch->device_id = device->id;
    watch->swapchain = *swapchain;
    if (watch->source->start)
        watch->source->start(watch);
    return result;
}

static uint64_t next_frame(const struct display_watch *watch)
{
    _Atomic uint64_t *frames =
        handle_map_find(&watch->device->swapchains, HANDLE_BITS(watch->swapchain));

    return frames ? atomic_load(frames) : 0;
}

VkResult display_present(struct device *device, VkQueue queue, const VkPresentInfoKHR *info)
{
    VkPresentInfoKHR extended = *info;

    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        struct display_watch *watch = find_watch(device, info->pSwapchains[i]);
        if (watch && watch->source->before_present)
            watch->source->before_present(watch, next_frame(watch));
        if (watch && watch->source->extend_present && info->swapchainCount == 1)
            extended.pNext = watch->source->extend_present(watch, next_frame(watch), info->pNext);
    }

    VkResult result = device->vk.QueuePresentKHR(queue, &extended);

    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        struct display_watch *watch = find_watch(device, info->pSwapchains[i]);
        if (watch && watch->source->after_present)
            watch->source->after_present(watch, next_frame(watch), result >= 0);
    }
    return result;
}

/* A forked child may run the parent's clean-up. The threads and connections are not its own. */
static void destroy(struct display_watch *watch, bool is_abandoned)
{
    if (watch && watch->device->pid == getpid()) {
        stop(watch);
        watch->source->destroy(watch, is_abandoned);
    }
}

void display_forget_swapchain(struct device *device, VkSwapchainKHR swapchain)
{
    struct display_watch *watch = find_watch(device, swapchain);

    if (watch)
        handle_map_remove(&device->display_watches, HANDLE_BITS(swapchain));
    destroy(watch, false);
}

static void abandon(void *watch, void *context)
{
    (void)context;
    destroy(watch, true);
}

void display_forget_device(struct device *device)
{
    handle_map_visit(&device->display_watches, abandon, NULL);
    handle_map_finish(&device->display_watches);
}
