/* Time, summed by cause, executor and stack. Amounts may be negative, as in a difference. A zeroed
 * table is empty.
 *
 * What has no call stack gets a made-up one: a batch and its labels, or the Vulkan call. Time that
 * a thread ran beyond what its samples stand for has stack 0. */
#pragma once

#include "analysis/critical_path/path.h"

/* The sum of that cause, executor and stack, or NULL. */
const struct cost *costs_find(const struct costs *costs, struct cost key);

typedef void cost_visitor(void *context, const struct cost *cost);

/* Visits the parts of a step, which add up to its length. */
void costs_visit_step(struct analysis *analysis, const struct step *step, cost_visitor *visit,
                      void *context);

/* These add `factor` times the amount. */
void costs_add(struct costs *costs, struct cost cost, double factor);
void costs_add_step(struct costs *costs, struct analysis *analysis, const struct step *step,
                    double factor);
void costs_add_path(struct costs *costs, struct analysis *analysis, const struct path *path,
                    double factor);
/* All the `cpu` or `gpu` work of an executor in a span, whether or not anything waited for it. */
void costs_add_work(struct costs *costs, struct analysis *analysis, struct executor executor,
                    int64_t begin_ns, int64_t end_ns, double factor);

/* Replaces `sums` with the costs by cause and executor alone, largest first. */
void costs_sum_executors(struct costs *sums, const struct costs *costs);

static inline bool cost_is_part_of(const struct cost *cost, const struct cost *sum)
{
    return cost->cause == sum->cause && executor_equals(cost->executor, sum->executor);
}
