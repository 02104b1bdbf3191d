/* The critical path of a frame.
 *
 * With several frames in flight, what made a frame late may lie before the previous one was
 * presented. So both presents are walked back until their paths meet. The frame's time is then what
 * its own branch took, less what the other took, and that holds for each cause as for the total. */
#pragma once

#include "analysis/critical_path/walk.h"

/* A zeroed one is empty. Steps are latest first. */
struct path {
    step_list steps;
    step_list shared; /* the earlier frame's branch, with which `steps` overlap in time */
};

void path_finish(struct path *path);

/* Replaces the contents of `path`. Paths that have not met by `horizon_ns` are cut there. */
void path_between(struct path *path, struct analysis *analysis, struct point from, struct point to,
                  int64_t horizon_ns);
/* The same with no earlier frame: only the steps from `to` back to `begin_ns`. */
void path_since(struct path *path, struct analysis *analysis, int64_t begin_ns, struct point to);

/* The critical path of a timed frame. For MEASURE_FRAME it leads to the return of the present, and
 * otherwise to the moment at which the image was both drawn and presented. */
void series_path(struct path *path, struct analysis *analysis, const struct series *series,
                 const struct frame_row *row, enum measure measure);

/* Visits each step, with `sign` +1 on the frame's own branch and -1 on the other. */
#define path_foreach(step, sign, path)                                                             \
    for (int(sign) = 1; (sign) >= -1; (sign) -= 2)                                                 \
        vec_foreach (step, (sign) > 0 ? &(path)->steps : &(path)->shared)
