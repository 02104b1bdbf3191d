/* Chooses which spans of a capture to read in full, from a timeline that may hold only its frames.
 * Both fill an empty list, and leave it merged. */
#pragma once

#include "analysis/selection.h"

/* The time around each hitch, as the flight recorder keeps it. */
void excerpt_hitches(span_list *spans, struct timeline *timeline, struct scope scope);

/* At most about `budget_ns` in all: as many of the worst hitches as fit, each with the neighbours
 * that it is compared with, and stretches of ordinary frames that are spread evenly. */
void excerpt_within(span_list *spans, struct timeline *timeline, struct scope scope,
                    int64_t budget_ns);
