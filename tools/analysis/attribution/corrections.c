#include "analysis/attribution/attribution.h"
#include "util/alloc.h"
#include "util/time.h"

/* How long a woken thread can wait for a CPU on a busy machine. */
#define LONGEST_WAKING_NS (50 * NS_PER_MS)

static void call_preempted(struct contribution *contribution, const char *note)
{
    *contribution = (struct contribution){CAUSE_PREEMPTED, contribution->executor, contribution->ns,
                                          .inferred = true, .note = note};
}

static double io_ns(const struct costs *costs, struct executor executor)
{
    double ns = 0;

    vec_foreach (cost, &costs->items)
        ns += cost->cause == CAUSE_IO && executor_equals(cost->executor, executor) ? cost->ns : 0;
    return ns;
}

/* A thread can run and leave no samples: in the kernel, which an ordinary user may not sample, or
 * in a virtual machine whose host has taken the CPU away. */
static void correct_unsampled(struct attribution *attribution, struct contribution *contribution)
{
    const struct profile *profile = &attribution->analysis->timeline->profile;
    const struct culprit *culprit = &contribution->culprit;

    if (!profile->samples.count) {
        contribution->note = "the capture has no samples";
    } else if (io_ns(&attribution->own, contribution->executor) >
               2 * io_ns(&attribution->usual_path, contribution->executor) + 0.5 * NS_PER_MS) {
        *contribution = (struct contribution){CAUSE_IO, contribution->executor, contribution->ns,
                                              .inferred = true};
    } else if (culprit->is_unusual && culprit->ns > MAX(2.0 * profile->samples.items->weight_ns,
                                                        0.02 * contribution->ns)) {
        if (functions_traits(&attribution->analysis->functions, culprit->hottest) & TRAIT_FILE_IO)
            contribution->cause = CAUSE_IO;
        contribution->culprit.ns = contribution->ns;
        contribution->inferred = true;
    } else {
        contribution->cause = CAUSE_UNKNOWN;
        contribution->culprit = (struct culprit){0};
        contribution->note =
            profile->user_only
                ? "it ran but left no samples: in the kernel, or on a paused virtual CPU"
                : "it ran but left no samples";
    }
}

static void correct_software_gpu(struct attribution *attribution, struct contribution *contribution)
{
    const struct software_gpu *gpu = &attribution->analysis->graph->software_gpu;
    process_id process = attribution->hitch->series->process;
    struct software_gpu_time extra = {0};

    path_foreach (step, sign, &attribution->path) {
        if (step->kind == STEP_BATCH)
            software_gpu_add_time(gpu, process, step->begin_ns, step->end_ns, sign, &extra);
    }
    vec_foreach (row, &attribution->neighbours)
        software_gpu_add_time(gpu, process, (*row)->begin_ns, (*row)->end_ns,
                              -1.0 / (double)attribution->neighbours.count, &extra);
    if (software_gpu_was_starved(gpu, extra, contribution->ns, contribution->culprit.is_unusual,
                                 attribution->is_machine_busy))
        call_preempted(contribution, "this GPU is threads on the CPU");
}

/* A thread that is woken long before it gets a CPU seems to have had no waker. */
static void correct_sleep(struct attribution *attribution, struct contribution *contribution)
{
    unsigned traits =
        functions_stack_traits(&attribution->analysis->functions, contribution->culprit.hottest);

    if (attribution->is_machine_busy && !attribution->analysis->timeline->schedule.has_wakers &&
        contribution->ns < LONGEST_WAKING_NS &&
        (!contribution->culprit.hottest || traits & TRAIT_UNTIMED_WAIT))
        call_preempted(contribution, "other programs kept the CPUs busy");
}

void correct_contribution(struct attribution *attribution, struct contribution *contribution,
                          double unsampled_ns)
{
    /* What little of the time has a stack says nothing about the rest. */
    if (contribution->cause != CAUSE_CPU && contribution->cause != CAUSE_IO &&
        unsampled_ns > 0.7 * contribution->ns)
        contribution->culprit = (struct culprit){0};

    if (contribution->cause == CAUSE_CPU && unsampled_ns > 0.6 * contribution->ns)
        correct_unsampled(attribution, contribution);
    else if (contribution->cause == CAUSE_GPU)
        correct_software_gpu(attribution, contribution);
    else if (contribution->cause == CAUSE_BLOCKED)
        correct_sleep(attribution, contribution);
}

/* A read costs time in the kernel as well as the wait for the disk, and not all of its sleeps are
 * read. */
static bool is_part_of_read(const struct contribution *rest, const struct contribution *read)
{
    if (rest == read || read->cause != CAUSE_IO || read->ns <= 0 || rest->culprit.stack ||
        !executor_equals(read->executor, rest->executor))
        return false;
    return rest->cause == CAUSE_IO ||
           ((rest->cause == CAUSE_UNKNOWN || rest->cause == CAUSE_BLOCKED) &&
            read->ns > rest->ns / 8);
}

void correct_contributions(struct attribution *attribution)
{
    vec_foreach (read, &attribution->contributions) {
        vec_foreach (rest, &attribution->contributions) {
            if (is_part_of_read(rest, read)) {
                read->inferred |= rest->ns > read->ns;
                read->ns += rest->ns;
                read->culprit.ns += rest->ns;
                rest->ns = 0;
            }
        }
    }
}
