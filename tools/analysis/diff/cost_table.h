/* The measured time per frame of each function, label and wait on both sides, where it differs. It
 * is evidence, and blames nothing.
 *
 * A slowdown can move the critical path, say from the GPU to the CPU, and all the work on it would
 * then seem to have changed. So the paths only choose the pools and queues, and what is listed is
 * all of their work. Waits are listed as they lie on the paths. */
#pragma once

#include "analysis/base/context.h"
#include "report/comparison.h"

/* Fills an empty list. */
void cost_table_fill(cost_change_list *changes, const struct side sides[2],
                     struct analysis *const analyses[2]);
