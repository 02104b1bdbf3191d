/* Whether programs outside the capture were taking the CPUs. */
#pragma once

#include "link/index/cpu_runs.h"

/* Judges by how long a preempted thread's CPU then ran nothing that the capture knows. */
bool load_is_foreign(const struct cpu_runs *runs, const struct schedule *schedule, int64_t begin_ns,
                     int64_t end_ns);
