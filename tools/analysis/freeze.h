/* A frame that never ended: the program was killed, or crashed, long after its last present. */
#pragma once

#include "analysis/rankings.h"
#include "analysis/series.h"

/* A zeroed one is none. */
struct freeze {
    double ms;
    double kept_ms; /* the flight recorder keeps only the beginning, which the rest is about */
    bool inferred;
    struct ranking costs; /* of the presenting thread's path, since its last frame */
};

void freeze_find(struct freeze *freeze, struct walker *walker, const series_list *all_series);
