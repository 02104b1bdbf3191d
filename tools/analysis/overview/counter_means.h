/* Resamples the counters of a process and of the machine, so that they share a time axis. */
#pragma once

#include "report/overview.h"

/* Needs the overview's window. It gets at most about `most` values in all. */
void counter_means_add(struct process_overview *overview, const struct timeline *timeline,
                       size_t most);
