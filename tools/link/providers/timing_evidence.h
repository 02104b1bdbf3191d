/* How strongly what one thread did around the end of another's sleep says that it ended it.
 *
 * A thread that wakes another has usually just finished something: it goes to sleep itself, or
 * leaves a function that it had long been in, or was only woken to pass the word on. The rarer such
 * an event is for that thread and the closer it lies to the wake-up, the less likely it is chance.
 * A thread that is busy with the same thing before and after shows none of these. */
#pragma once

#include "link/index/functions.h"

/* How long a woken thread may have waited for a CPU, for its waker still to be found. */
#define MAX_WAKE_LATENCY_NS 8000000
/* The same for a long sleep, which a busy machine may have drawn out. */
#define MAX_STARVED_LATENCY_NS 64000000

/* Likelihood ratios, which add up: 1 says nothing. */
struct wake_evidence {
    double event;   /* it began or stopped running just then */
    double running; /* it ran on through the wake-up */
};

/* `run` is the candidate's last to begin before the sleep ends. */
struct wake_evidence wake_evidence(const struct timeline *timeline, struct functions *functions,
                                   const struct thread_state *sleep,
                                   const struct thread_state *run);
