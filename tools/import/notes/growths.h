/* Makes totals of the spans in which they grew. Spans may overlap and come in any order, and a
 * total is flat outside them. A zeroed list is empty. */
#pragma once

#include "timeline/timeline.h"

typedef VEC(struct growth_edge) growth_list;

void growths_add(growth_list *growths, counter_id counter, struct span span, double amount);
/* Gives the counters their readings, and frees the list. */
void growths_finish(growth_list *growths, struct timeline *timeline);
