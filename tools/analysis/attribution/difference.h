/* How the critical paths of some slow frames differ from those of usual ones. Amounts are means per
 * frame, and a pool counts as one executor. */
#pragma once

#include "analysis/critical_path/costs.h"

typedef VEC(const struct frame_row *) frame_set;

struct difference {
    const struct series *series;
    enum measure measure;
    const frame_set *slow, *usual;

    struct path path;        /* of all the slow frames, one after another */
    struct costs by_thread;  /* along that, with pools not joined */
    struct costs own;        /* the same by pool */
    struct costs usual_path; /* the same of the usual frames */
    struct costs baseline;   /* what `own` is set against */
    struct costs extra;      /* the one less the other */
    /* By function: how often the path's threads were seen in it during the usual frames. */
    struct map sightings;
};

/* Borrows the sets. `extra_ns` is how much longer the slow frames are. */
void difference_init(struct difference *difference, struct analysis *analysis,
                     const struct series *series, enum measure measure, const frame_set *slow,
                     const frame_set *usual, double extra_ns);
void difference_finish(struct difference *difference);
