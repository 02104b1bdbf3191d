/* A process's hitches, each told once. */
#pragma once

#include "analysis/attribution/blame.h"

/* Fills an empty list, in order of time. A stall that shows in several windows, or both in a
 * frame's time and on the display, is listed for the first of them alone. */
void hitches_find(hitch_list *hitches, struct blamer *blamer, const series_list *all_series);
