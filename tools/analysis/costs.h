/* Time, summed by cause, place and stack. Amounts may be negative, as in a difference. A zeroed
 * table is empty.
 *
 * What has no call stack gets a made-up one: a batch and its labels, or the Vulkan call. Time that
 * a thread ran beyond what its samples stand for has stack 0. */
#pragma once

#include "analysis/path.h"

struct cost {
    double ns;
    double inferred_ns; /* the part of it that rests on an inference */
    struct place place;
    stack_id stack;
    enum cause cause;
};

struct costs {
    VEC(struct cost) items;
    struct map ids;
};

/* Leaves the table empty, and fit for use. */
void costs_finish(struct costs *costs);

/* These add `factor` times the amount. */
void costs_add(struct costs *costs, struct cost cost, double factor);
void costs_add_step(struct costs *costs, struct walker *walker, const struct step *step,
                    double factor);
void costs_add_path(struct costs *costs, struct walker *walker, const struct path *path,
                    double factor);
/* All the `cpu` or `gpu` work of a place in a span, whether or not anything waited for it. */
void costs_add_work(struct costs *costs, struct walker *walker, struct place place,
                    int64_t begin_ns, int64_t end_ns, double factor);

/* Replaces `sums` with the costs by cause and place alone, largest first. */
void costs_sum_places(struct costs *sums, const struct costs *costs);
