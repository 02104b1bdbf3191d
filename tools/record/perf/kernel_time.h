/* A thread that runs in the kernel leaves an ordinary user no sample. Its counts of page faults and
 * of bytes still tell what it did there, so they are read while it lacks samples, and once more
 * afterwards. Other threads cost no reading. */
#pragma once

#include "record/perf/history.h"

struct kernel_time {
    struct history *history;
    int64_t period_ns; /* between samples */
    THREAD_TABLE(struct runner) threads;
};

/* Borrows `history`. */
void kernel_time_init(struct kernel_time *time, struct history *history, int64_t period_ns);
void kernel_time_finish(struct kernel_time *time);

/* Takes any record, in order of time. */
void kernel_time_apply(struct kernel_time *time, const struct perf_record *record);
/* Reads the counters that are due. All records up to `seen_ns` were applied. Call often. */
void kernel_time_read(struct kernel_time *time, int64_t seen_ns);
