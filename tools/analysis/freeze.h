/* A frame that never ended: the program died, or recording stopped, long after its last present. */
#pragma once

#include "analysis/rankings.h"

#define LEAST_FREEZE_NS NS_PER_S

/* A zeroed one is none. */
struct freeze {
    double ms;
    double kept_ms;     /* the flight recorder keeps only the beginning, which the rest is about */
    bool may_be_longer; /* recording was off at its beginning or its end */
    bool ended_unseen;
    bool inferred;
    struct ranking costs; /* of the presenting thread's path, or with no frame the main thread's */
};

/* When the process was seen to be frozen, if that overlaps the scope. Otherwise it is zeroed. */
struct span freeze_span(const struct lookup *lookup, process_id process);

void freeze_find(struct freeze *freeze, struct walker *walker, process_id process);
