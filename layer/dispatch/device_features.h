/* The extensions and features that the layer turns on for itself at device creation. */
#pragma once

#include <stdbool.h>

#include "dispatch/instance.h"
#include "util/chain.h"

/* What the device has, whoever asked for it. */
struct device_features {
    const char *calibrate_function; /* its name, or NULL */
    const char *host_reset_function;
    bool calibrates_monotonic, calibrates_present_stage, calibrates_swapchain;
    bool memory_budget;
    bool pipeline_feedback;
    bool driver_properties;
    bool added_present_wait, added_present_timing; /* for the layer alone; never both */
    const char *hidden_functions[8];               /* there only because the layer asked */
};

/* The game's request with the layer's additions. It points into itself and into the original. */
struct device_request {
    VkDeviceCreateInfo info;
    const char **extensions;
    VkPhysicalDeviceHostQueryResetFeatures host_reset;
    VkPhysicalDevicePresentIdFeaturesKHR present_id;
    VkPhysicalDevicePresentWaitFeaturesKHR present_wait;
    VkPhysicalDevicePresentId2FeaturesKHR present_id2;
    VkPhysicalDevicePresentTimingFeaturesEXT present_timing;
    uint64_t chain[1024]; /* enough for some two hundred feature structures */
};

/* If memory runs out, nothing is added. `api_version` is what both instance and device support. */
struct device_features device_request_init(struct device_request *request,
                                           const VkDeviceCreateInfo *info,
                                           const struct instance *instance,
                                           VkPhysicalDevice physical, uint32_t api_version,
                                           bool wants_host_reset);
void device_request_finish(struct device_request *request);

bool device_features_hide_function(const struct device_features *features, const char *name);
