/* Finds where a series' frame time goes up and stays there: in one step, or little by little. */
#pragma once

#include "report/frames.h"

/* The numbers are indices into the series' `all`. */
struct level_rise {
    size_t before, before_end; /* of the frames that it rose from */
    size_t first, end;         /* of the slower frames */
    size_t high, high_end;     /* the part of those that is at the level that it reached */
    double usual_ms, during_ms;
    double significance; /* the rise, in standard errors */
    bool is_creep;
};

typedef VEC(struct level_rise) rise_list;

/* Fills an empty list, in order of time. A rise may come during an earlier one. */
void levels_find_rises(rise_list *rises, const struct series *series);

/* Keeps the frames of a rise from `first` on. Returns whether those are still a slowdown. */
bool levels_narrow(struct level_rise *rise, const struct series *series, size_t first);
