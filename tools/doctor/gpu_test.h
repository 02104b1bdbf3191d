/* `qprof gpu-test`: for each GPU and each kind of queue, whether qprof's GPU times hold and what
 * the layer costs, as Markdown tables. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* With no pairs of runs, costs are left out. Returns whether some times were checked, all of them
 * held, and no run failed. */
bool gpu_test_run(FILE *out, unsigned pair_count);
