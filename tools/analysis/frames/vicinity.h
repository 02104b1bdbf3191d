/* Plans the reading for a question about one frame, in a time that does not grow with the capture.
 * Glimpses of the frames tell roughly where it is, the frames there tell exactly, and then the
 * events around it are read. */
#pragma once

#include "analysis/base/selection.h"

/* How many bytes of input to read around the frame. A capture of twice this is read whole. */
#define VICINITY_DEFAULT_BUDGET (UINT64_C(8) << 20)
#define VICINITY_GLIMPSES 256

/* The span that holds the frame and those that it is judged among. Returns false if the glimpses
 * leave it open which window is meant. */
bool vicinity_narrow(const struct timeline *glimpses, uint64_t number, struct span *span);

/* Fills an empty list with about `share` of the capture's time, or more if the frame's neighbours
 * need it. Returns the process that the frame is of, or 0 if the survey has no such frame. */
process_id vicinity_choose(const struct timeline *survey, struct scope scope, uint64_t number,
                           double share, span_list *wanted);
