/* Whether programs outside the capture were taking the CPUs. */
#pragma once

#include "link/index/cpu_runs.h"

/* Shares of one CPU's time: with the first a thread may now and then wait long for a CPU, and with
 * the second all do. */
#define SOME_LOAD 0.02
#define BUSY_LOAD 0.15

/* For how much of the time a preempted thread's CPU ran something that the capture does not know.
 */
double load_foreign_share(const struct cpu_runs *runs, const struct schedule *schedule,
                          int64_t begin_ns, int64_t end_ns);
