/* Finds what holds a program to its frame rate.
 *
 * A pacer is a wait on the critical path that gives way to the work: it ends at an even rate,
 * however unevenly it begins. That tells it from a fixed sleep, and a spinning limiter from work
 * that reads a clock, wherever it is and whatever it is called. */
#pragma once

#include "analysis/critical_path/path.h"

/* A zeroed one is empty. */
struct pacing {
    VEC(struct slack_site) sites;
    struct map site_ids;
    size_t frame_count;
    double frames_ns;
};

/* Takes ordinary frames, in order. */
void pacing_add_frame(struct pacing *pacing, struct analysis *analysis, const struct series *series,
                      const struct frame_row *row, const struct path *path);
/* Amends the verdict if the series is paced, and frees `pacing`. The series has its frame split. */
void pacing_conclude(struct pacing *pacing, struct analysis *analysis, struct series *series,
                     struct verdict *verdict);
