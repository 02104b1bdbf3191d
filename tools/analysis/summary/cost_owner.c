#include "analysis/summary/cost_owner.h"

enum owner cost_owner(struct analysis *analysis, const struct cost *cost)
{
    switch (cost->cause) {
    case CAUSE_GPU:
        return OWNER_GAME;
    case CAUSE_COMPILE:
        return functions_compiler_owner(&analysis->functions, cost->stack);
    case CAUSE_PRESENT:
        return OWNER_COMPOSITOR;
    case CAUSE_PREEMPTED:
    case CAUSE_UNKNOWN:
        return OWNER_UNKNOWN;
    default:
        if (cost->stack)
            return functions_owner(&analysis->functions, cost->stack);
        /* A thread that runs and gives no samples is where an ordinary user may not look. */
        return cost->cause == CAUSE_CPU && analysis->timeline->profile.user_only ? OWNER_KERNEL
                                                                                 : OWNER_UNKNOWN;
    }
}

struct hitch cost_blame(struct analysis *analysis, const struct costs *costs,
                        const struct ranked *item)
{
    struct hitch blame = {
        .cause = item->cause,
        .executor = item->executor,
        .culprit = item->name ? report_text(analysis->report, item->name) : "unknown",
        .culprit_ms = item->ms,
    };
    double ns = 0, inferred_ns = 0, doubtful_ns = 0, most_ns = 0;

    vec_foreach (cost, &costs->items) {
        stack_id own = functions_own_part(&analysis->functions, cost->stack);
        if (cost->cause != item->cause ||
            profile_frame(&analysis->report->stacks, own)->name != item->name ||
            !executor_equals(analysis_pool_of(analysis, cost->executor), item->executor))
            continue;

        ns += cost->ns;
        inferred_ns += cost->inferred_ns;
        doubtful_ns += cost->doubtful_ns;
        if (cost->ns > most_ns) {
            most_ns = cost->ns;
            blame.stack = cost->stack;
            blame.owner = cost_owner(analysis, cost);
        }
    }
    blame.inferred = inferred_ns > ns / 2;
    if (item->name && ns > 0)
        blame.confidence = MIN(MAX(1 - doubtful_ns / ns, 0), 1);
    return blame;
}
