/* Takes the stacks of sleeping threads. An ordinary user gets no sample at a context switch, so
 * once a thread has slept for a while its stack is read from outside. That is kept only when the
 * kernel's records then show that the whole reading fell within one sleep. */
#pragma once

#include "record/perf/history.h"
#include "record/proc/live_stack.h"

struct sleepers {
    struct live_stack stack;
    struct history *history;
    VEC(struct sleeper) threads;
    struct map indices; /* by tid */
    size_t turn;        /* of the threads that sleep briefly and often */
    long kept_fd_limit;
};

/* Borrows all three. */
void sleepers_init(struct sleepers *sleepers, const struct unwinder *unwinder,
                   struct perf_tasks *tasks, struct history *history);
void sleepers_finish(struct sleepers *sleepers);

/* Takes any record, in order of time. */
void sleepers_apply(struct sleepers *sleepers, const struct perf_record *record);

/* Writes the stacks that are now known to be valid. All records up to `seen_ns` were applied. */
void sleepers_confirm(struct sleepers *sleepers, int64_t seen_ns);
/* Reads the stacks of threads that have slept for long enough. */
void sleepers_read(struct sleepers *sleepers);
