/* A way to learn when one swapchain's presents were displayed. Vulkan lets only one thread at a
 * time present to, retire or destroy a swapchain, so a source's functions need no lock. */
#pragma once

#include "dispatch/device.h"
#include "display/surface.h"

#define DISPLAY_THREAD_NAME "qprof-display"

/* The first member of each source's own state. */
struct display_watch {
    const struct display_source *source;
    struct device *device;
    uint32_t device_id;       /* for a thread that outlives the device */
    VkSwapchainKHR swapchain; /* set once the driver has made it */
};

/* Any may be NULL, but `destroy`. */
struct display_source {
    /* The swapchain now exists. */
    void (*start)(struct display_watch *watch);
    void (*before_present)(struct display_watch *watch, uint64_t frame);
    /* Returns the pNext chain for a present to this swapchain alone. */
    const void *(*extend_present)(struct display_watch *watch, uint64_t frame, const void *chain);
    void (*after_present)(struct display_watch *watch, uint64_t frame, bool queued);
    /* Ends all use of the swapchain by other threads. It may be called again. */
    void (*stop)(struct display_watch *watch);
    /* With `is_abandoned`, the game never destroyed the swapchain, and its window may be gone. */
    void (*destroy)(struct display_watch *watch, bool is_abandoned);
};

/* These come before the driver makes the swapchain, and return NULL if they cannot watch it. */
struct display_watch *wayland_watch_create(const struct surface *surface);
struct display_watch *x11_watch_create(const struct surface *surface);
struct display_watch *present_wait_watch_create(void);
/* Adds the flags that it needs to `info`. */
struct display_watch *present_timing_watch_create(const struct device *device,
                                                  VkSwapchainCreateInfoKHR *info);

/* Records a report, of which this fills in what names the present. */
void display_watch_report(const struct display_watch *watch, uint64_t frame,
                          struct sb_display report);
