/* What every part of the analysis works with. Not thread-safe. */
#pragma once

#include "analysis/base/selection.h"
#include "link/wait_graph.h"
#include "report/report.h"

struct analysis {
    const struct timeline *timeline;
    const struct wait_graph *graph;
    const struct lookup *lookup; /* the graph's */
    struct scope scope;

    struct report *report;      /* which it fills */
    struct functions functions; /* of the report's stacks */
    struct map call_stacks;     /* by stack and call: the stack that shows that call */
};

/* The executor that stands for all of a thread's pool. A queue stands for itself. */
static inline struct executor analysis_pool_of(const struct analysis *analysis,
                                               struct executor executor)
{
    executor.thread = pool_of(&analysis->graph->pools, executor.thread);
    return executor;
}
