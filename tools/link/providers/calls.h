/* The edges that recorded calls give: Vulkan's fences, semaphores, submits and presents, and the
 * waits in a log of Wine's whose times are exact. */
#pragma once

#include "link/index/lookup.h"
#include "link/providers/edge.h"

/* The signal of a wait that came last, by the wait's end. */
struct wait_edge calls_end_of_wait(const struct lookup *lookup, slice_id wait);
/* The last thing that a batch had to follow, by `deadline_ns`: its submit, a signal, or the batch
 * before it. */
struct wait_edge calls_release_of_batch(const struct lookup *lookup, slice_id batch,
                                        int64_t deadline_ns);
/* The batch that an acquire or a present waited for, if any. */
struct wait_edge calls_end_of_swapchain_call(const struct lookup *lookup, slice_id call);
/* The batch of the sleeper's process that ended just before a sleep did, if any. */
struct wait_edge calls_batch_ending(const struct lookup *lookup, const struct thread_state *sleep);
