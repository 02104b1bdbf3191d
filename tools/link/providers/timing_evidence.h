/* How strongly what one thread did around the end of another's wait says that it ended it.
 *
 * A thread that ends a wait has usually just finished something: it goes to sleep itself, or leaves
 * a function that it had long been in, or was only woken to pass the word on. Each is a likelihood
 * ratio: how close such an event lies to a wake-up that it caused, over how often the thread has
 * such events anyway. One that is busy with the same thing before and after shows none of them. */
#pragma once

#include "link/index/functions.h"
#include "link/providers/edge.h"

/* How long a woken thread may have waited for a CPU, for its waker still to be found. */
#define MAX_WAKE_LATENCY_NS 8000000
/* The same for a long sleep, which a busy machine may have drawn out. */
#define MAX_STARVED_LATENCY_NS 64000000

/* Sets the candidate's `likelihood`, `had_event` and `acted_ns` from its `run`. */
void timing_evidence(const struct timeline *timeline, struct functions *functions,
                     const struct wait *wait, struct waker_candidate *candidate);
