/* A thread's timer starts at its birth, so one that ends within a period is never sampled. While a
 * program spends time in such threads, a faster timer runs too. Its samples stand in for a new
 * thread's first ordinary one, and the rest of them are dropped. */
#pragma once

#include "formats/perf_record.h"
#include "record/perf/events.h"
#include "record/proc/thread_table.h"

struct short_threads {
    const struct events *events;
    THREAD_TABLE(struct young_thread) threads; /* that have had no ordinary sample */
    int64_t window_ns, missed_ns; /* since when, and for how long, those that ended have run */
    int64_t fast_until_ns;        /* 0 while the faster timer is off */
};

/* Borrows `events`. */
void short_threads_init(struct short_threads *threads, const struct events *events);
void short_threads_finish(struct short_threads *threads);

/* Takes any record, in order of time. Returns false for a sample that is to be dropped. */
bool short_threads_apply(struct short_threads *threads, const struct perf_record *record);
