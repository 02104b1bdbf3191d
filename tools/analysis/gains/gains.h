/* Predicts the frame times without each of the top culprits, and without the top functions on the
 * critical path. To subtract their time would be wrong wherever another stage takes over or vsync
 * holds, so the frames are replayed. */
#pragma once

#include "analysis/base/context.h"

/* Adds them to each process of a finished analysis. */
void gains_find(struct analysis *analysis);
