/* Chains the stages: import, link and analysis. */
#pragma once

#include "analysis/analyse.h"
#include "analysis/frames/excerpt.h"
#include "import/import.h"

/* Not to be moved. */
struct pipeline {
    struct timeline timeline;
    struct scope scope;
    span_list shown;      /* what a trace is to hold */
    bool is_vicinity;     /* only the time around one frame was read */
    int32_t vicinity_pid; /* that frame's, if others may have one of its number */
    struct wait_graph graph;
    struct analysis analysis;
    struct report report;
};

/* Runs the first stage. Prints why it failed. Call finish either way. */
bool pipeline_import(struct pipeline *pipeline, const struct read_plan *plan,
                     const struct import_options *options);
void pipeline_analyse(struct pipeline *pipeline);
void pipeline_finish(struct pipeline *pipeline);
