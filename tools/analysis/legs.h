/* A critical path as it is shown: earliest first, with the steps that read alike joined. */
#pragma once

#include "analysis/series.h"

struct leg {
    int64_t begin_ns, end_ns;
    struct place place;
    enum cause cause;
    slice_id slice;
    /* The function, call, label, pipeline or file with most of its time, or else as "asleep". */
    const char *activity;
    bool inferred;
};

typedef VEC(struct leg) leg_list;

/* Replaces the contents of `legs`. A step shorter than `least_ns` joins a neighbour of its place.
 */
void legs_of_path(leg_list *legs, struct walker *walker, const struct path *path, int64_t least_ns);
/* The same for a timed frame, in as few legs as a person will read. */
void legs_of_frame(leg_list *legs, struct walker *walker, const struct series *series,
                   const struct frame_row *row, enum measure measure);
