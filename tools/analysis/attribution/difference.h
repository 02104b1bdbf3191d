/* How the critical paths of some slow frames differ from those of usual ones. Amounts are means per
 * frame, and a pool counts as one executor. */
#pragma once

#include "analysis/attribution/counterparts.h"

typedef VEC(const struct frame_row *) frame_set;

/* Fills an empty set with up to `most` of the rows, spread over those that are no hitches and whose
 * events are there. */
void frame_set_spread(frame_set *chosen, const struct frame_row *rows, size_t count, size_t most);

struct difference {
    const struct series *series;
    enum measure measure;
    const frame_set *slow, *usual;
    struct counterparts *counterparts; /* NULL unless the usual frames are of another analysis */

    struct path path;        /* of all the slow frames, one after another */
    struct costs by_thread;  /* along that, with pools not joined */
    struct costs own;        /* the same by pool */
    struct costs usual_path; /* the same of the usual frames */
    struct costs baseline;   /* what `own` is set against */
    struct costs extra;      /* the one less the other */
    /* By function: how often the path's threads were seen in it during the usual frames. */
    struct map sightings;
};

/* Borrows the sets and the counterparts. `extra_ns` is how much longer the slow frames are. */
void difference_init(struct difference *difference, struct analysis *analysis,
                     const struct series *series, enum measure measure, const frame_set *slow,
                     const frame_set *usual, struct counterparts *counterparts, double extra_ns);
void difference_finish(struct difference *difference);

/* Whose the usual frames are, if the slow ones are of `analysis`. */
static inline struct analysis *difference_usual_analysis(const struct difference *difference,
                                                         struct analysis *analysis)
{
    return difference->counterparts ? difference->counterparts->other : analysis;
}

static inline const struct series *difference_usual_series(const struct difference *difference)
{
    return difference->counterparts ? difference->counterparts->other_series : difference->series;
}
