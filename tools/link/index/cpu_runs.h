/* Finds the threads that were on a CPU at some time. It borrows the schedule. */
#pragma once

#include "timeline/schedule.h"

typedef VEC(const struct thread_state *) state_list;

struct cpu_runs {
    state_list runs;         /* by CPU and then time */
    VEC(size_t) lane_starts; /* of each CPU's, and the count */
};

void cpu_runs_init(struct cpu_runs *runs, const struct schedule *schedule);
void cpu_runs_finish(struct cpu_runs *runs);

/* Replaces the contents of `found` with the runs that overlap [begin_ns, end_ns). */
void cpu_runs_find(const struct cpu_runs *runs, int64_t begin_ns, int64_t end_ns,
                   state_list *found);
