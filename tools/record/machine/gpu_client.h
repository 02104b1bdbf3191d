/* One open file of a GPU, as /proc/PID/fdinfo shows it: see the kernel's "DRM client usage stats".
 */
#pragma once

#include "record/machine/readings.h"

#define GPU_ENGINE_COUNT 5

/* Set `fdinfo`, and zero the rest. */
struct gpu_client {
    int fdinfo;
    uint64_t id; /* the same for all descriptors of one file */
    int64_t read_ns;
    struct kernel_total engines[GPU_ENGINE_COUNT];
    struct kernel_total gpu_cycles;

    /* Of the last reading. */
    int64_t busy_ns; /* since the one before, on its busiest engine that draws or computes */
    bool has_worked; /* since then, or ever if that was the first */
    bool tells_evicted;
    uint64_t evicted_bytes;
};

/* Returns false if the descriptor is closed, or is now another file's. */
bool gpu_client_read(struct gpu_client *client, int64_t now_ns);
