/* Takes the stacks of sleeping threads. An ordinary user gets no sample at a context switch, so
 * once a thread has slept for a while its stack is read from outside. That is kept only when the
 * kernel's records then show that the whole reading fell within one sleep. */
#pragma once

#include "record/perf/history.h"
#include "record/proc/live_stack.h"

struct sleep_stacks {
    struct live_stack reader;
    struct history *history;
    THREAD_TABLE(struct sleeper) threads;
    size_t turn; /* of the threads that sleep briefly and often */
    long kept_fd_limit;
};

/* Borrows all three. */
void sleep_stacks_init(struct sleep_stacks *stacks, const struct unwinder *unwinder,
                       struct perf_tasks *tasks, struct history *history);
void sleep_stacks_finish(struct sleep_stacks *stacks);

/* Takes any record, in order of time. */
void sleep_stacks_apply(struct sleep_stacks *stacks, const struct perf_record *record);

/* Writes the stacks that are now known to be valid. All records up to `seen_ns` were applied. */
void sleep_stacks_confirm(struct sleep_stacks *stacks, int64_t seen_ns);
/* Reads the stacks of threads that have slept for long enough. */
void sleep_stacks_read(struct sleep_stacks *stacks);
