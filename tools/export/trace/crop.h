/* Cuts a timeline down to what a trace is to show. Only the trace writers may use it afterwards. */
#pragma once

#include "timeline/timeline.h"

/* Keeps each slice that overlaps the merged spans, whole, with its flows and the slices at their
 * other ends. A `pid` of 0 keeps every process. */
void timeline_crop(struct timeline *timeline, const span_list *spans, int32_t pid);
