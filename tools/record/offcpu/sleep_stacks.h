/* Takes the stacks of sleeping threads. An ordinary user gets no sample at a context switch, so
 * once a thread has slept for a while its stack is read from outside. That is kept only when the
 * kernel's records then show that the whole reading fell within one sleep.
 *
 * Most sleeps are those of workers that wait for their next job. A thread is taken for a worker
 * while its last stack is one that another thread has slept with too. Its sleeps of the usual
 * length share a fixed number of readings, so the cost does not grow with the number of workers. */
#pragma once

#include "record/perf/history.h"
#include "record/proc/live_stack.h"

struct sleep_stacks {
    struct live_stack reader;
    struct history *history;
    THREAD_TABLE(struct sleeper) threads;
    struct map stack_threads; /* by stack and pid: the one tid that had it, or MANY_THREADS */
    size_t restless_turn, overdue_turn, worker_turn;
    size_t worker_readings; /* in each call */
};

/* Borrows all three. */
void sleep_stacks_init(struct sleep_stacks *stacks, const struct unwinder *unwinder,
                       struct perf_tasks *tasks, struct history *history);
void sleep_stacks_finish(struct sleep_stacks *stacks);

/* Takes any record, in order of time. */
void sleep_stacks_apply(struct sleep_stacks *stacks, const struct perf_record *record);

/* 0 unless the thread is recorded. */
pid_t sleep_stacks_process_of(const struct sleep_stacks *stacks, pid_t tid);

/* Writes the stacks that are now known to be valid, and reads those of threads that have slept for
 * long enough. All records up to `seen_ns` were applied. */
void sleep_stacks_read(struct sleep_stacks *stacks, int64_t seen_ns);
