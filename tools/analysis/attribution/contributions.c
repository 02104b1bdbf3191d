#include "analysis/attribution/contributions.h"

#include "analysis/attribution/gpu_work.h"
#include "util/time.h"

/* Of the extra time. */
#define LEAST_SHARE 0.03
/* Of a contribution. */
#define MOST_UNSAMPLED_SHARE 0.6
/* How long a woken thread can wait for a CPU on a busy machine. */
#define LONGEST_WAKING_NS (50 * NS_PER_MS)
/* A fair scheduler holds no frame's waits up for longer, however many its rivals are. */
#define LONGEST_STARVING_NS (200 * NS_PER_MS)

struct finder {
    struct analysis *analysis;
    const struct call_counts *calls;
    const struct difference *difference;
    struct cpu_load load;
};

static bool was_software_gpu_starved(const struct finder *finder, const struct contribution *part)
{
    const struct software_gpu *gpu = &finder->analysis->graph->software_gpu;
    const struct difference *difference = finder->difference;
    process_id process = difference->series->process;
    struct software_gpu_time extra = {0};

    path_foreach (step, sign, &difference->path) {
        if (step->kind == STEP_BATCH)
            software_gpu_add_time(gpu, process, step->begin_ns, step->end_ns,
                                  sign / (double)difference->slow->count, &extra);
    }
    vec_foreach (row, difference->usual)
        software_gpu_add_time(
            &difference_usual_analysis(difference, finder->analysis)->graph->software_gpu,
            difference_usual_series(difference)->process, (*row)->begin_ns, (*row)->end_ns,
            -1.0 / (double)difference->usual->count, &extra);

    bool is_new =
        part->is_new || (gpu->threads.count && gpu_work_has_grown(finder->analysis, difference));
    return software_gpu_was_starved(gpu, extra, part->ns, is_new,
                                    cpu_load_is_over(finder->load, BUSY_LOAD));
}

/* A thread that is woken long before it gets a CPU seems to have had no waker. */
static bool was_sleeper_starved(const struct finder *finder, const struct contribution *part,
                                stack_id stack)
{
    bool needs_waker =
        functions_stack_traits(&finder->analysis->functions, stack) & TRAIT_UNTIMED_WAIT;

    if (finder->analysis->timeline->schedule.has_wakers)
        return false;
    return needs_waker ? cpu_load_is_over(finder->load, SOME_LOAD)
                       : !stack && cpu_load_is_over(finder->load, BUSY_LOAD) &&
                             part->ns < LONGEST_WAKING_NS;
}

/* What a display server or a timer holds up takes longer when nothing gets a CPU. A timed sleep
 * that is new is the program's own doing. And since woken threads then start at any time, a waker
 * that was guessed from timing is likely wrong. */
static bool may_be_starved(const struct finder *finder, const struct contribution *part,
                           stack_id stack)
{
    if (part->cause == CAUSE_BLOCKED && finder->load.crowding == CROWDING_THROTTLED)
        return !part->is_new;
    if (part->cause == CAUSE_BLOCKED)
        return !part->is_new ||
               !(functions_stack_traits(&finder->analysis->functions, stack) & TRAIT_TIMED_WAIT);
    return part->cause == CAUSE_PRESENT || part->cause == CAUSE_UNKNOWN ||
           (finder->load.crowding == CROWDING_SUDDEN && part->inferred &&
            part->cause != CAUSE_GPU && part->cause != CAUSE_PREEMPTED);
}

static bool was_starved(const struct finder *finder, const struct contribution *part,
                        stack_id stack)
{
    if (part->ns > LONGEST_STARVING_NS && finder->load.crowding != CROWDING_THROTTLED)
        return false;
    return (part->cause == CAUSE_BLOCKED && was_sleeper_starved(finder, part, stack)) ||
           (finder->load.crowding > CROWDING_STEADY && may_be_starved(finder, part, stack));
}

bool contribution_is_limiter(struct analysis *analysis, const struct series *series, stack_id stack)
{
    const struct profile *stacks = &analysis->report->stacks;
    stack_id own = functions_own_part(&analysis->functions, stack);

    if (series->pacer == PACER_SPIN)
        return function_key(stacks, own) == function_key(stacks, series->pacer_stack) &&
               functions_stack_traits(&analysis->functions, stack) & TRAIT_CLOCK;
    return series->pacer == PACER_SLEEP && own && own == series->pacer_stack;
}

static struct contribution examine(const struct finder *finder, const struct cost *sum)
{
    const struct difference *difference = finder->difference;
    const struct cost *own = costs_find(&difference->extra, *sum);
    struct contribution part = {sum->cause, *sum, .inferred = sum->inferred_ns > sum->ns / 2};
    double unsampled_ns = own ? own->ns : 0;
    struct costs extra = {0};

    vec_foreach (cost, &difference->extra.items) {
        if (cost_is_part_of(cost, sum)) {
            costs_add(&extra, *cost, 1);
            part.ns += cost->ns;
        }
    }

    struct culprit culprit =
        culprit_find(&finder->analysis->functions, finder->calls, difference, &extra);
    costs_finish(&extra);
    /* New work can replace the usual, which the sum would hide. */
    part.is_new = culprit.is_unusual;
    if (part.is_new && (sum->cause == CAUSE_CPU || sum->cause == CAUSE_GPU))
        part.ns = MAX(part.ns, MIN(culprit.ns, sum->ns));

    if (part.cause == CAUSE_UNKNOWN) {
        part.cause = conditions_thread_cause(finder->analysis->timeline, difference,
                                             sum->executor.thread, part.ns);
        part.inferred |= part.cause != CAUSE_UNKNOWN;
        if (part.cause != CAUSE_UNKNOWN)
            return part;
    }
    if (sum->cause == (difference->series->pacer == PACER_SPIN ? CAUSE_CPU : CAUSE_BLOCKED) &&
        finder->load.crowding <= CROWDING_STEADY && unsampled_ns < part.ns / 2 &&
        contribution_is_limiter(finder->analysis, difference->series, culprit.hottest))
        part.cause = CAUSE_PRESENT;
    else if (sum->cause == CAUSE_CPU)
        part.in_kernel = unsampled_ns > MOST_UNSAMPLED_SHARE * part.ns;
    else if (sum->cause == CAUSE_GPU && was_software_gpu_starved(finder, &part))
        part.note = "this GPU is threads on the CPU";
    else if (was_starved(finder, &part, culprit.hottest))
        part.note = "other programs kept the CPUs busy";
    if (part.note) {
        part.cause = CAUSE_PREEMPTED;
        part.inferred = true;
    }
    return part;
}

static double extra_io_ns(const struct difference *difference, struct executor executor)
{
    double ns = 0;

    vec_foreach (cost, &difference->own.items)
        ns += cost->cause == CAUSE_IO && executor_equals(cost->executor, executor) ? cost->ns : 0;
    vec_foreach (cost, &difference->usual_path.items)
        ns -=
            cost->cause == CAUSE_IO && executor_equals(cost->executor, executor) ? 2 * cost->ns : 0;
    return ns;
}

/* A read costs time in the kernel as well as the wait for the disk, and not all of its sleeps are
 * read. */
static bool is_part_of_read(const struct difference *difference, const struct contribution *part)
{
    double io_ns = extra_io_ns(difference, part->recorded.executor);
    const struct cost *nameless = costs_find(&difference->extra, part->recorded);

    if (part->in_kernel)
        return io_ns > 0.5 * NS_PER_MS;
    return (part->cause == CAUSE_UNKNOWN || part->cause == CAUSE_BLOCKED) && nameless &&
           nameless->ns > MOST_UNSAMPLED_SHARE * part->ns && io_ns > part->ns / 8;
}

void contributions_find(contribution_list *list, struct analysis *analysis,
                        const struct call_counts *calls, const struct difference *difference,
                        double extra_ns, struct cpu_load load)
{
    struct finder finder = {analysis, calls, difference, load};
    struct costs sums = {0};

    costs_sum_executors(&sums, &difference->own);
    vec_foreach (sum, &sums.items) {
        if (sum->ns < LEAST_SHARE * extra_ns)
            break;

        struct contribution part = examine(&finder, sum);
        if (is_part_of_read(difference, &part))
            part = (struct contribution){CAUSE_IO, *sum, part.ns, .inferred = true};
        if (part.ns >= LEAST_SHARE * extra_ns)
            vec_push(list, part);
    }
    costs_finish(&sums);
}
