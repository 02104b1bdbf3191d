#include "analysis/overview/call_tree.h"

#include <math.h>

static stack_id without_lines(struct call_trees *trees, stack_id stack)
{
    struct profile *profile = &trees->analysis->report->stacks;
    stack_id named = map_get(&trees->named, stack, 0);
    stack_path path = {0};

    if (named || !stack)
        return named;
    profile_path(profile, stack, &path);
    vec_foreach (at, &path)
        named =
            profile_push_made_up(profile, named, FRAME_NAMED, profile_frame(profile, *at)->name);
    vec_finish(&path);
    map_put(&trees->named, stack, 0, named);
    return named;
}

void call_tree_of_costs(struct costs *tree, struct call_trees *trees, const struct costs *costs,
                        double least_share)
{
    const struct profile *profile = &trees->analysis->report->stacks;
    struct costs branches = {0};
    double total_ns = 0;

    vec_foreach (cost, &costs->items) {
        struct cost branch = *cost;

        for (branch.stack = without_lines(trees, cost->stack); branch.stack;
             branch.stack = profile_caller(profile, branch.stack))
            costs_add(&branches, branch, 1);
        total_ns += cost->ns;
    }
    vec_foreach (cost, &costs->items) {
        struct cost kept = *cost;

        kept.stack = without_lines(trees, cost->stack);
        while (kept.stack && fabs(costs_find(&branches, kept)->ns) < least_share * total_ns)
            kept.stack = profile_caller(profile, kept.stack);
        costs_add(tree, kept, 1);
    }
    costs_finish(&branches);
}
