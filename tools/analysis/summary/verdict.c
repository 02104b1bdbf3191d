#include "analysis/summary/verdict.h"

#include "util/alloc.h"

/* Of a frame's path. */
#define MIN_SERIAL_SHARE 0.2

void path_sums_add(struct path_sums *sums, const struct step *step, int sign)
{
    double ns = (double)(sign * (step->end_ns - step->begin_ns));

    sums->cause_ns[step->cause] += ns;
    if (step->cause == CAUSE_UNKNOWN && step->kind == STEP_UNSEEN && step->executor.thread &&
        !step->slice)
        sums->unseen_ns += ns;
    if (step->cause == CAUSE_BLOCKED && step->state && step->state->sleep.cause == SLEEP_TIMER)
        sums->timer_ns += ns;
}

static double total_ns(const struct path_sums *sums)
{
    double ns = 0;

    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        ns += MAX(sums->cause_ns[cause], 0);
    return ns;
}

static double cpu_side_ns(const struct path_sums *sums)
{
    return sums->cause_ns[CAUSE_CPU] + sums->cause_ns[CAUSE_COMPILE] +
           sums->cause_ns[CAUSE_PREEMPTED] + sums->unseen_ns;
}

static enum bound classify(const struct path_sums *sums)
{
    const double *ns = sums->cause_ns;
    double total = total_ns(sums), cpu = cpu_side_ns(sums), gpu = ns[CAUSE_GPU];
    double pacing = ns[CAUSE_PRESENT] + sums->timer_ns;
    double waiting = ns[CAUSE_IO] + ns[CAUSE_SYNC] + ns[CAUSE_BLOCKED] - sums->timer_ns;

    if (pacing >= total / 2)
        return BOUND_PRESENT;
    if (waiting >= total / 2)
        return BOUND_WAITING;
    if (ns[CAUSE_UNKNOWN] - sums->unseen_ns >= total / 2)
        return BOUND_UNKNOWN;
    if (MIN(cpu, gpu) >= MIN_SERIAL_SHARE * total)
        return BOUND_SERIAL;
    return cpu > gpu ? BOUND_CPU : BOUND_GPU;
}

void bound_tally_add(struct bound_tally *bound_tally, const struct path_sums *sums)
{
    bound_tally->bound_ns[classify(sums)] += total_ns(sums);
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        bound_tally->sums.cause_ns[cause] += sums->cause_ns[cause];
    bound_tally->sums.unseen_ns += sums->unseen_ns;
}

static bool bears_on(const struct verdict *verdict, const struct cost *cost)
{
    switch (verdict->bound) {
    case BOUND_CPU:
    case BOUND_SERIAL:
        return cost->executor.thread && (cost->cause == CAUSE_CPU || cost->cause == CAUSE_COMPILE ||
                                         (cost->cause == CAUSE_UNKNOWN && verdict->is_unsampled));
    case BOUND_GPU:
        return cost->cause == CAUSE_GPU;
    case BOUND_PRESENT:
        return cost->cause == CAUSE_PRESENT;
    case BOUND_WAITING:
        return cost->cause == CAUSE_IO || cost->cause == CAUSE_SYNC || cost->cause == CAUSE_BLOCKED;
    default:
        return false;
    }
}

static void find_executor(struct verdict *verdict, const struct costs *costs,
                          struct analysis *analysis)
{
    const struct cost *largest = NULL;
    struct costs executors = {0};

    costs_sum_executors(&executors, costs);
    vec_foreach (sum, &executors.items) {
        if (bears_on(verdict, sum)) {
            verdict->executor = sum->executor;
            break;
        }
    }
    costs_finish(&executors);

    vec_foreach (cost, &costs->items) {
        if (cost->stack && bears_on(verdict, cost) &&
            executor_equals(cost->executor, verdict->executor) &&
            (!largest || cost->ns > largest->ns))
            largest = cost;
    }
    if (largest && (verdict->bound == BOUND_PRESENT || verdict->bound == BOUND_WAITING))
        verdict->culprit = report_function(
            analysis->report, functions_own_part(&analysis->functions, largest->stack));
}

struct verdict bound_tally_finish(struct bound_tally *bound_tally, struct analysis *analysis)
{
    const struct path_sums *sums = &bound_tally->sums;
    struct verdict verdict = {0};
    double all_ns = 0, path_ns = total_ns(sums);

    for (enum bound bound = 0; bound < BOUND_COUNT; bound++) {
        all_ns += bound_tally->bound_ns[bound];
        if (bound_tally->bound_ns[bound] > bound_tally->bound_ns[verdict.bound])
            verdict.bound = bound;
    }
    if (path_ns > 0) {
        verdict.frame_share = bound_tally->bound_ns[verdict.bound] / all_ns;
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            verdict.shares[cause] = MAX(sums->cause_ns[cause], 0) / path_ns;
        verdict.cpu_side_share = MAX(cpu_side_ns(sums), 0) / path_ns;
        verdict.is_unsampled = sums->unseen_ns > cpu_side_ns(sums) / 2;
        find_executor(&verdict, &bound_tally->costs, analysis);
    }
    costs_finish(&bound_tally->costs);
    return verdict;
}
