/* Finds the threads that were on a CPU at some time. It borrows the schedule. */
#pragma once

#include "timeline/schedule.h"

typedef VEC(const struct thread_state *) state_list;

/* It holds what runs are sorted and searched by, since the states lie far apart in memory. */
struct cpu_run {
    int64_t begin_ns;
    uint32_t lane; /* runs in one never overlap */
    uint32_t state;
};

struct cpu_runs {
    const struct thread_state *states;
    VEC(struct cpu_run) runs; /* by CPU and then time */
    VEC(size_t) lane_starts;  /* of each CPU's, and the count */
};

void cpu_runs_init(struct cpu_runs *runs, const struct schedule *schedule);
void cpu_runs_finish(struct cpu_runs *runs);

/* How many CPUs ran any thread. */
static inline unsigned cpu_runs_cpu_count(const struct cpu_runs *runs)
{
    return (unsigned)runs->lane_starts.count - 1;
}

/* Replaces the contents of `found` with the last runs of each CPU to overlap [begin_ns, end_ns).
 * They are about `most` in all, and at least two for each CPU. */
void cpu_runs_find_last(const struct cpu_runs *runs, int64_t begin_ns, int64_t end_ns, size_t most,
                        state_list *found);
/* The same for all the runs of one CPU. */
void cpu_runs_find_on(const struct cpu_runs *runs, uint16_t cpu, int64_t begin_ns, int64_t end_ns,
                      state_list *found);
/* Replaces the contents of `found` with the runs that overlap [begin_ns, end_ns). */
void cpu_runs_find(const struct cpu_runs *runs, int64_t begin_ns, int64_t end_ns,
                   state_list *found);
