/* What the slices of frames and of GPU work mean, so that nothing need go by their names. Part of
 * the timeline. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "timeline/ids.h"
#include "util/strtab.h"
#include "util/vec.h"

/* The name of a batch none of whose command buffers has one. */
#define UNNAMED_BATCH "batch"

/* The frames on one track follow each other: those of a window, or of an ITT domain. */
struct frame {
    slice_id slice;
    slice_id present; /* the call that ended it; 0 for a frame that the program marked */
    thread_id thread; /* which ended it */
    uint64_t number;
    int64_t displayed_ns;      /* 0 if that is not known */
    uint32_t inferred_submits; /* in a usual one, if frames are inferred from them, or else 0 */
    bool follows;              /* no frame is missing between the one before it and this one */
};

struct gpu_queue {
    process_id process;
    uint32_t device; /* tells a process's devices apart */
    track_id batches, waits, labels;
};

struct heap_reading {
    int64_t time_ns;
    uint64_t usage, budget;
    process_id process;
    uint32_t heap;
};

/* Labels and render passes that the layer left without timestamps, by the reason. */
struct untimed_regions {
    uint64_t over_budget, in_tiled_passes, beside_counters;
};

struct graphics {
    struct untimed_regions untimed_regions;
    VEC(struct frame) frames;
    VEC(struct gpu_queue) queues;
    VEC(struct heap_reading) heap_readings;
};
