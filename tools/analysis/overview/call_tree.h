/* Makes costs small enough to keep many: a stack becomes its functions' names, with no lines, and
 * the time of a small branch goes to its caller. */
#pragma once

#include "analysis/critical_path/costs.h"

/* Initialise one as {.analysis = analysis}. */
struct call_trees {
    struct analysis *analysis;
    struct map named; /* by stack: the same without its lines */
};

static inline void call_trees_finish(struct call_trees *trees)
{
    map_finish(&trees->named);
}

/* Fills the empty `tree`. Each of its branches holds `least_share` of all the time, or more. */
void call_tree_of_costs(struct costs *tree, struct call_trees *trees, const struct costs *costs,
                        double least_share);
