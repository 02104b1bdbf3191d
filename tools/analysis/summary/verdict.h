/* What limits the rate of the ordinary frames. Each frame's critical path casts a vote, by its
 * length, so that a mix of CPU-bound and GPU-bound frames is not taken for the two taking turns. */
#pragma once

#include "analysis/critical_path/costs.h"

/* A path's time, by what it means for the verdict. */
struct path_sums {
    double cause_ns[CAUSE_COUNT];
    double unseen_ns; /* of a thread, outside Vulkan */
    double timer_ns;
};

/* A zeroed one is empty. */
struct bound_tally {
    double bound_ns[BOUND_COUNT];
    struct path_sums sums;
    struct costs costs;
};

void path_sums_add(struct path_sums *sums, const struct step *step, int sign);

void bound_tally_add(struct bound_tally *bound_tally, const struct path_sums *sums);
/* Also frees the tally. The caller has added the paths' costs to it. */
struct verdict bound_tally_finish(struct bound_tally *bound_tally, struct analysis *analysis);
