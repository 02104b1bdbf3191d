/* A GPU as sysfs shows it. Only amdgpu, i915 and xe are read: all that NVIDIA's driver tells is
 * behind a lock that the game needs too. */
#pragma once

#include "record/machine/readings.h"

#define GPU_MAX_THROTTLE_FILES 8

struct gpu_device {
    char *path; /* of its folder, without links */
    const struct gpu_driver *driver;
    int runtime_status, clock, busy, metrics;
    int throttles[GPU_MAX_THROTTLE_FILES];
    size_t throttle_count;
    struct kernel_total throttled_cycles;
};

struct gpu_driver {
    const char *name;
    int64_t client_interval_ns;
    bool clients_wake_it; /* reading a client's times does */
    void (*open)(struct gpu_device *device, const char *card);
    uint64_t clock_units_per_mhz;
};

/* The folder of the device behind a node such as "renderD128", to free, or NULL. */
char *gpu_device_path(const char *root, const char *node);

/* Returns false for another driver, and then needs no finish. This does not wake it. */
bool gpu_device_init(struct gpu_device *device, const char *path);
void gpu_device_finish(struct gpu_device *device);

bool gpu_device_is_awake(const struct gpu_device *device);
/* This wakes it, or keeps it awake. */
void gpu_device_read_sensors(struct gpu_device *device, int64_t now_ns, reading_list *readings);
