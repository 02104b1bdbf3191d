/* Sets GPU timing up for a device and its queues, and takes it down. */
#pragma once

#include "dispatch/device.h"

/* Both come after queues_init(), and before the driver's device exists. */
bool gpu_timing_init(struct device *device);
bool gpu_timing_wants_host_reset(const struct device *device);

/* Collects the last results of an idle device, and destroys the layer's Vulkan objects. */
void gpu_timing_stop(struct device *device);
/* Calls no driver. It also takes a device whose init failed. */
void gpu_timing_free(struct device *device);
