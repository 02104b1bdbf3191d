#include "analysis/critical_path/helpers.h"

/* A function that gets less of its time from one caller is a helper. */
#define OWN_CALLER_SHARE 0.9

/* The time under each function, and under each by each of its callers. */
struct call_times {
    const struct profile *stacks;
    struct functions *functions;
    struct map ids;
    VEC(double) ns;
};

static double *time_under(struct call_times *times, stack_id stack, stack_id caller)
{
    uint64_t key = function_key(times->stacks, stack);
    uint32_t by = caller ? profile_frame(times->stacks, caller)->name + 1 : 0;

    if (!map_get(&times->ids, key, by)) {
        vec_push(&times->ns, 0);
        map_put(&times->ids, key, by, (uint32_t)times->ns.count);
    }
    return &times->ns.items[map_get(&times->ids, key, by) - 1];
}

/* The function that this one worked for, or 0. A job is not the helper of the loop or the runtime
 * that hands it out. */
static stack_id client_of(const struct call_times *times, stack_id stack)
{
    stack_id caller = functions_own_part(times->functions, profile_caller(times->stacks, stack));
    bool only_dispatches = functions_traits(times->functions, caller) & TRAIT_GENERIC ||
                           functions_is_main_loop(times->functions, caller);

    return only_dispatches ? 0 : caller;
}

static void add_call_time(struct call_times *times, stack_id stack, double ns)
{
    for (; stack; stack = profile_caller(times->stacks, stack)) {
        stack_id client = client_of(times, stack);

        if (client &&
            !stack_has_function(times->stacks, client, function_key(times->stacks, stack))) {
            *time_under(times, stack, 0) += ns;
            *time_under(times, stack, client) += ns;
        }
    }
}

static void add_sampled_times(struct call_times *times, const struct timeline *timeline)
{
    double *ns = xcalloc(timeline->profile.stacks.count, sizeof(*ns));

    vec_foreach (sample, &timeline->profile.samples)
        ns[sample->stack] += sample->weight_ns;
    for (stack_id stack = 1; stack < timeline->profile.stacks.count; stack++) {
        if (ns[stack] > 0)
            add_call_time(times, stack, ns[stack]);
    }
    free(ns);
}

static stack_id without_helpers(struct call_times *times, stack_id stack)
{
    stack = functions_own_part(times->functions, stack);
    for (stack_id client; (client = client_of(times, stack)); stack = client) {
        double all_ns = *time_under(times, stack, 0);

        if (*time_under(times, stack, client) >= OWN_CALLER_SHARE * all_ns)
            break;
    }
    return stack;
}

void helpers_fold(struct costs *folded, struct analysis *analysis, const struct costs *costs)
{
    struct call_times times = {.stacks = &analysis->report->stacks,
                               .functions = &analysis->functions};

    add_sampled_times(&times, analysis->timeline);
    vec_foreach (cost, &costs->items) {
        struct cost own = *cost;

        if (own.cause == CAUSE_CPU && own.stack)
            own.stack = without_helpers(&times, own.stack);
        costs_add(folded, own, 1);
    }
    map_finish(&times.ids);
    vec_finish(&times.ns);
}
