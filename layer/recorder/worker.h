/* A thread of qprof's own inside the game. It ticks for as long as anyone holds it, and once more
 * after the last release. It takes no signal but those of its own faults. Any thread may call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "recorder/pthread_compat.h"

/* What a crash can lose is one of these, or two for a queue whose results the monitor must fetch.
 */
#define WORKER_TICK_NS (20 * NS_PER_MS)

struct worker {
    const char *name;
    int64_t (*tick)(bool last); /* returns the time from its beginning to the next */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    unsigned holders;
    bool running, held_again;
};

#define WORKER_INIT(name, tick)                                                                    \
    {                                                                                              \
        name, tick, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, false, false           \
    }

/* Returns false, and holds nothing, if the thread cannot be started. */
bool worker_hold(struct worker *worker);
/* The last release waits up to `patience_ns` for the last tick. */
void worker_release(struct worker *worker, int64_t patience_ns);
/* Releases for every holder. Their own later releases do nothing. */
void worker_stop(struct worker *worker, int64_t patience_ns);
void worker_reset_in_child(struct worker *worker);

/* Starts a detached thread that takes the same signals as a worker, for work that has no ticks. */
bool worker_start_thread(void *(*function)(void *), void *data);
