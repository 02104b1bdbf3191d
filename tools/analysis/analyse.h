/* Explains a timeline's frames, by its wait graph, in a report. */
#pragma once

#include "analysis/base/context.h"

/* Borrows the graph, and initialises `report`, which outlasts the analysis. Finish also takes a
 * zeroed one. */
void analysis_init(struct analysis *analysis, const struct wait_graph *graph, struct scope scope,
                   struct report *report);
void analysis_finish(struct analysis *analysis);

/* Fills the report with all but the details of frames, which details.h adds. */
void analysis_run(struct analysis *analysis);

/* Adds what the idle GPU waited for, which only the full forms of a report show. A process with no
 * frames has it already, since there it is part of the answer. */
void analysis_explain_idle(struct analysis *analysis);
