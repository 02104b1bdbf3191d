/* A process's hitches, each told once. */
#pragma once

#include "analysis/blame.h"

typedef VEC(struct hitch) hitch_list;

/* Fills an empty list, in order of time. A stall that shows in several windows, or both in a
 * frame's time and on the display, is listed for the first of them alone. */
void hitches_find(hitch_list *hitches, struct blamer *blamer, const series_list *all_series);

static inline double hitch_extra_ms(const struct hitch *hitch)
{
    return hitch->ms - hitch->usual_ms;
}
