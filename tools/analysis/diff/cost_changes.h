/* What takes more or less of a frame in B than in A.
 *
 * A slowdown can move the critical path, say from the GPU to the CPU, and all the work on it would
 * then seem to have changed. So the paths only choose the threads and queues, and what is compared
 * is all of their work. Waits are compared as they lie on the paths. */
#pragma once

#include "analysis/critical_path/rankings.h"
#include "report/comparison.h"

/* Fills an empty list. */
void cost_changes_find(cost_change_list *changes, const struct side *sides,
                       struct analysis *const *analyses);
