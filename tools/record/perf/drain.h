/* Empties the kernel's rings for one thread. A second thread steps in while that one is held up, so
 * that however long unwinding or the disk takes, they do not overflow. */
#pragma once

#include <pthread.h>

#include "record/perf/events.h"

/* A zeroed one is empty. */
struct batch {
    byte_buffer samples, wakes; /* whole records, in no order */
    int64_t drained_ns;         /* the rings were emptied after this time */
    bool is_last;
};

struct drain {
    const struct events *events;
    pthread_t thread;
    pthread_mutex_t lock;
    int64_t interval_ns; /* in which the rings must be emptied */
    int alarm_fd;
    int64_t drained_ns;
    struct batch batch;
    _Atomic bool stopping;
};

/* Borrows `events`. Returns 0 or an errno. */
int drain_init(struct drain *drain, const struct events *events);
/* Asks for one last batch. Any thread may call. */
void drain_stop(struct drain *drain);
/* Call after drain_stop(). */
void drain_finish(struct drain *drain);

/* Waits a few milliseconds for the next batch, which may be empty, and reuses the memory of the
 * one that it replaces. */
void drain_take(struct drain *drain, struct batch *batch);
void batch_finish(struct batch *batch);
