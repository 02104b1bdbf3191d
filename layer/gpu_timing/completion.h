/* Proves that a queue's submissions have left the pending state.
 *
 * Having their timestamps is not enough to submit the layer's command buffers again
 * (VUID-vkQueueSubmit-pCommandBuffers-00071), and SIMULTANEOUS_USE would cost RADV and ANV their
 * command buffer chaining. A fence covers all that was submitted to its queue before it. So the
 * layer watches the game's fences, and now and then passes its own where the game passes none.
 *
 * A position counts the timer slots that a queue has used. */
#pragma once

#include "dispatch/queue.h"

#define COMPLETION_MAX_FENCES 64

/* All but `position` is under the queue's lock. */
struct completion {
    _Atomic uint64_t position;
    struct {
        VkFence fence;
        uint64_t position;
    } fences[COMPLETION_MAX_FENCES]; /* those in flight, oldest first, and then the idle ones */
    uint32_t in_flight_count, fence_count;
};

/* Under the queue's lock. Returns the fence to submit with, which is the game's if it has one. */
VkFence completion_watch_submit(struct queue *queue, VkFence fence, uint64_t position,
                                bool wants_proof);
void completion_submit_failed(struct queue *queue, VkFence fence);
/* Under the queue's lock. Looks at those of the layer's fences that cover no more than `limit`. */
void completion_poll(struct queue *queue, uint64_t limit);

/* Any thread. */
void completion_advance(struct completion *completion, uint64_t position);
void completion_fence_created(struct device *device, VkFence fence);
/* The game saw these signalled, or did something that needs them not to be pending. */
void completion_fences_done(struct device *device, uint32_t count, const VkFence *fences);
void completion_fence_destroyed(struct device *device, VkFence fence);
/* Its state no longer says anything about the submission. */
void completion_fence_shared(struct device *device, VkFence fence);

/* At device destruction. */
void completion_wait(struct queue *queue);
void completion_finish(struct queue *queue);
