/* Compares the frames of two reports, and tells change from noise. */
#pragma once

#include "analysis/base/context.h"
#include "report/comparison.h"

/* With fewer timed frames, a run does not show its noise. */
#define COMPARISON_LEAST_FRAMES 30

/* Whether a report has frames to compare. */
bool comparison_accepts(const struct report *report);

/* Takes two analyses that have run. The comparison borrows their reports. */
void comparison_init(struct comparison *comparison, struct analysis *a, struct analysis *b);
