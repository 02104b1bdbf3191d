#include "analysis/inquiry.h"
#include "util/alloc.h"
#include "util/time.h"

/* How long a woken thread can wait for a CPU: on any machine, and on a busy one. */
#define USUAL_WAKING_NS (20 * NS_PER_MS)
#define LONGEST_WAKING_NS (50 * NS_PER_MS)

static void call_preempted(struct suspect *suspect, const char *note)
{
    *suspect = (struct suspect){CAUSE_PREEMPTED, suspect->place, suspect->ns, .inferred = true,
                                .note = note};
}

static double io_ns(const struct costs *costs, struct place place)
{
    double ns = 0;

    vec_foreach (cost, &costs->items)
        ns += cost->cause == CAUSE_IO && place_equals(cost->place, place) ? cost->ns : 0;
    return ns;
}

/* A thread can run and leave no samples: in the kernel, which an ordinary user may not sample, or
 * in a virtual machine whose host has taken the CPU away. */
static void doubt_unsampled(struct inquiry *inquiry, struct suspect *suspect)
{
    const struct profile *profile = &inquiry->walker->lookup.timeline->profile;
    const struct culprit *culprit = &suspect->culprit;

    if (!profile->samples.count) {
        suspect->note = "the capture has no samples";
    } else if (io_ns(&inquiry->own, suspect->place) >
               2 * io_ns(&inquiry->usual_path, suspect->place) + 0.5 * NS_PER_MS) {
        *suspect = (struct suspect){CAUSE_IO, suspect->place, suspect->ns, .inferred = true};
    } else if (culprit->is_unusual &&
               culprit->ns > MAX(2.0 * profile->samples.items->weight_ns, 0.02 * suspect->ns)) {
        if (functions_traits(&inquiry->walker->functions, culprit->hottest) & TRAIT_FILE_IO)
            suspect->cause = CAUSE_IO;
        suspect->culprit.ns = suspect->ns;
        suspect->inferred = true;
    } else {
        suspect->cause = CAUSE_UNKNOWN;
        suspect->culprit = (struct culprit){0};
        suspect->note =
            profile->user_only
                ? "it ran but left no samples: in the kernel, or on a paused virtual CPU"
                : "it ran but left no samples";
    }
}

static void doubt_software_gpu(struct inquiry *inquiry, struct suspect *suspect)
{
    const struct software_gpu *gpu = &inquiry->blamer->software_gpu;
    process_id process = inquiry->hitch->series->process;
    struct software_gpu_time extra = {0};

    if (!gpu->threads.count)
        return;
    path_foreach (step, sign, &inquiry->path) {
        if (step->kind == STEP_BATCH)
            software_gpu_add_time(gpu, process, step->begin_ns, step->end_ns, sign, &extra);
    }
    vec_foreach (row, &inquiry->neighbours)
        software_gpu_add_time(gpu, process, (*row)->begin_ns, (*row)->end_ns,
                              -1.0 / (double)inquiry->neighbours.count, &extra);

    /* Its threads also read as asleep from when they are woken until they run. */
    double lost_ns = extra.preempted_ns + extra.running_ns - extra.sampled_ns;
    bool was_starved = inquiry->is_machine_busy || suspect->ns < USUAL_WAKING_NS ||
                       lost_ns > MAX(0.3 * suspect->ns, extra.sampled_ns);
    if (was_starved && extra.sampled_ns < (suspect->culprit.is_unusual ? 0.1 : 0.4) * suspect->ns)
        call_preempted(suspect, "this GPU is threads on the CPU");
}

/* A thread that is woken long before it gets a CPU seems to have had no waker. */
static void doubt_sleep(struct inquiry *inquiry, struct suspect *suspect)
{
    unsigned traits = functions_stack_traits(&inquiry->walker->functions, suspect->culprit.hottest);

    if (inquiry->is_machine_busy && !inquiry->walker->lookup.timeline->schedule.has_wakers &&
        suspect->ns < LONGEST_WAKING_NS &&
        (!suspect->culprit.hottest || traits & TRAIT_UNTIMED_WAIT))
        call_preempted(suspect, "other programs kept the CPUs busy");
}

void doubt_suspect(struct inquiry *inquiry, struct suspect *suspect, double unsampled_ns)
{
    /* What little of the time has a stack says nothing about the rest. */
    if (suspect->cause != CAUSE_CPU && suspect->cause != CAUSE_IO &&
        unsampled_ns > 0.7 * suspect->ns)
        suspect->culprit = (struct culprit){0};

    if (suspect->cause == CAUSE_CPU && unsampled_ns > 0.6 * suspect->ns)
        doubt_unsampled(inquiry, suspect);
    else if (suspect->cause == CAUSE_GPU)
        doubt_software_gpu(inquiry, suspect);
    else if (suspect->cause == CAUSE_BLOCKED)
        doubt_sleep(inquiry, suspect);
}

/* A read costs time in the kernel as well as the wait for the disk, and not all of its sleeps are
 * read. */
static bool is_part_of_read(const struct suspect *rest, const struct suspect *read)
{
    if (rest == read || read->cause != CAUSE_IO || read->ns <= 0 || rest->culprit.stack ||
        !place_equals(read->place, rest->place))
        return false;
    return rest->cause == CAUSE_IO ||
           ((rest->cause == CAUSE_UNKNOWN || rest->cause == CAUSE_BLOCKED) &&
            read->ns > rest->ns / 8);
}

void doubt_suspects(struct inquiry *inquiry)
{
    vec_foreach (read, &inquiry->suspects) {
        vec_foreach (rest, &inquiry->suspects) {
            if (is_part_of_read(rest, read)) {
                read->inferred |= rest->ns > read->ns;
                read->ns += rest->ns;
                read->culprit.ns += rest->ns;
                rest->ns = 0;
            }
        }
    }
}
