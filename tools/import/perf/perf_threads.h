/* The threads of a perf.data: their names, and their scheduling. A thread enters the timeline only
 * once something happens on it, since a recording of the whole system names all that exist. */
#pragma once

#include "formats/perf_waking.h"
#include "timeline/timeline.h"

struct perf_threads {
    struct timeline *timeline;
    bool has_switches;         /* the reader sets both */
    bool tells_preemption;     /* Linux 4.17 and later */
    struct strtab strings;     /* of the names, since another thread adds to the timeline's */
    struct map names;          /* by tid and pid */
    struct map living;         /* by tid: the thread, from its first state to its exit */
    struct map scheduled;      /* by tid: whether it has ever had a state */
    bool is_on_timeline_clock; /* so that it can be told what an excerpt leaves out */
    VEC(struct last_event) last_events; /* by thread, for an excerpt */
};

static inline bool perf_threads_want(const struct perf_threads *threads, int64_t begin_ns,
                                     int64_t end_ns)
{
    return !threads->is_on_timeline_clock || timeline_wants(threads->timeline, begin_ns, end_ns);
}

void perf_threads_init(struct perf_threads *threads, struct timeline *timeline);
void perf_threads_finish(struct perf_threads *threads);

/* The thread that a record is about. */
thread_id perf_threads_get(struct perf_threads *threads, const struct perf_record *record);

/* Takes any record, in order of time. */
void perf_threads_apply(struct perf_threads *threads, const struct perf_record *record);
void perf_threads_wake(struct perf_threads *threads, const struct perf_record *record,
                       const struct perf_waking *waking);

/* Keeps a name that another input knew in full, since the kernel's has only 15 bytes. */
void perf_name_thread(struct timeline *timeline, thread_id thread, string_id name);

uint16_t perf_cpu_number(uint32_t cpu);
