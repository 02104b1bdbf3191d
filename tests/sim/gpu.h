/* A GPU with one queue, a display, and the Vulkan calls on them, as the layer records them. Each
 * frame has one batch. */
#pragma once

#include "engine.h"

#define GPU_MAX_LABELS 5

struct gpu_work {
    struct {
        const char *name;
        double ms;
    } labels[GPU_MAX_LABELS];
    unsigned label_count;
};

struct gpu {
    const struct engine *engine;
    struct machine *machine;
    struct timeline *timeline;
    struct gpu_queue queue;
    VEC(struct gpu_work) work; /* by frame */
    VEC(slice_id) batches;
    VEC(int64_t) display_times;
    int64_t free_ns, busy_ns, frame_end_ns;
    int64_t presented;
    struct event_count finished, displayed;
};

void gpu_start(struct gpu *gpu, const struct engine *engine, struct machine *machine);
/* Tells the frames when they were displayed, if the driver can say. */
void gpu_stop(struct gpu *gpu);
void gpu_finish(struct gpu *gpu);

/* Waits until the frame may be recorded: for a fence, and then for an image. */
void then_begin_frame(struct actor *actor, struct gpu *gpu, int64_t frame, stack_id stack);
/* The frame's `work` must be there by then. */
void then_submit_and_present(struct actor *actor, struct gpu *gpu, int64_t frame, stack_id stack);
void then_compile(struct actor *actor, struct gpu *gpu, double ms, const char *pipeline,
                  stack_id stack);
/* Waits for a semaphore that the driver signals after `ms`, as with Reflex. */
void then_wait_for_driver(struct actor *actor, struct gpu *gpu, double ms, stack_id stack);
