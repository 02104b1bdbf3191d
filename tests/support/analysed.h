/* Runs the stages after import on a timeline. The scratch scope owns the result. */
#pragma once

#include "analysis/analyse.h"
#include "unit.h"

struct analysed {
    struct wait_graph graph;
    struct analysis analysis;
    struct report report;
};

static inline void analysed_finish(void *data)
{
    struct analysed *analysed = data;

    analysis_finish(&analysed->analysis);
    report_finish(&analysed->report);
    wait_graph_finish(&analysed->graph);
}

static inline struct analysis *analyse(const struct timeline *timeline, struct scope scope)
{
    struct analysed *analysed = scratch_alloc(sizeof(*analysed));

    wait_graph_init(&analysed->graph, timeline);
    analysis_init(&analysed->analysis, &analysed->graph, scope, &analysed->report);
    analysis_run(&analysed->analysis);
    analysis_explain_idle(&analysed->analysis);
    scratch_defer(analysed_finish, analysed);
    return &analysed->analysis;
}
