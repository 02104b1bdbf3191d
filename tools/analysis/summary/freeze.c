#include "analysis/summary/freeze.h"

#include "analysis/frames/last_frame.h"
#include "analysis/summary/cost_owner.h"
#include "util/alloc.h"

#define LEAST_EXPLAINED_MS 100
/* A batch has surely hung once it has run this many times as long as any that ended. */
#define HUNG_RATIO 2

/* Of a software GPU's threads, the one that slept least, if it mostly waited for a CPU. */
static thread_id starved_gpu_thread(const struct analysis *analysis, process_id process,
                                    struct span span)
{
    const struct software_gpu *gpu = &analysis->graph->software_gpu;
    double most_ns = (double)(span.end_ns - span.begin_ns) / 2;
    thread_id starved = 0;

    vec_foreach (thread, &gpu->threads) {
        struct software_gpu one = {gpu->timeline, {.items = thread, .count = 1}};
        struct software_gpu_time time = {0};

        software_gpu_add_time(&one, process, span.begin_ns, span.end_ns, 1, &time);
        if (time.running_ns + time.preempted_ns > most_ns) {
            most_ns = time.running_ns + time.preempted_ns;
            starved = time.preempted_ns > time.running_ns ? *thread : 0;
        }
    }
    return starved;
}

static bool may_be_slow_gpu(const struct analysis *analysis, process_id process, struct span span,
                            slice_id unfinished)
{
    const struct lookup *lookup = analysis->lookup;
    const struct slice *hung = lookup_slice(lookup, unfinished);
    struct software_gpu_time time = {0};

    software_gpu_add_time(&analysis->graph->software_gpu, process, span.begin_ns, span.end_ns, 1,
                          &time);
    if (2 * (time.running_ns + time.preempted_ns) > (double)(span.end_ns - span.begin_ns))
        return true;
    vec_foreach (entry, &lookup->gpu) {
        const struct slice *batch = lookup_slice(lookup, entry->slice);
        if (unfinished && batch->category == CATEGORY_GPU &&
            lookup->timeline->tracks.items[batch->track].process == process &&
            batch->end_ns - batch->begin_ns >= (hung->end_ns - hung->begin_ns) / HUNG_RATIO)
            return true;
    }
    return false;
}

void freeze_find(struct freeze *freeze, struct analysis *analysis, process_id process)
{
    const struct lookup *lookup = analysis->lookup;
    const struct last_watch *watch = &lookup->timeline->processes.items[process].last_watch;
    struct frozen frozen = frozen_find(lookup, analysis->scope, process);
    struct span span = frozen.span;

    if (!span.end_ns)
        return;
    freeze->blame = (struct hitch){.cause = CAUSE_UNKNOWN, .culprit = "unknown"};
    freeze->ms = (double)(span.end_ns - span.begin_ns) / NS_PER_MS;
    freeze->may_be_longer = watch->was_stopped || span.begin_ns == watch->span.begin_ns;
    freeze->ended_unseen = watch->was_stopped;

    const struct frame *last = frozen.last_frame;
    int32_t pid = lookup->timeline->processes.items[process].pid;
    struct point end = {
        .time_ns = lookup_whole_until(lookup, process, span.begin_ns, watch->events_end_ns),
        .thread = last ? last->thread : timeline_find_thread(lookup->timeline, pid, pid),
    };
    slice_id batch = frozen.hung_batch;

    freeze->has_no_frames = !last && !watch->has_swapchain;
    if (frozen.stuck_thread)
        end.thread = frozen.stuck_thread;
    /* Whatever the program waits in, and however it polls, it is the hung GPU that holds it. */
    if (batch && lookup_slice(lookup, batch)->end_ns > span.begin_ns / 2 + end.time_ns / 2)
        end = (struct point){MIN(end.time_ns, lookup_slice(lookup, batch)->end_ns), .batch = batch};

    struct span kept = {span.begin_ns, end.time_ns};
    thread_id starved = end.batch ? starved_gpu_thread(analysis, process, kept) : 0;
    if (starved)
        end = (struct point){end.time_ns, .thread = starved};
    freeze->kept_ms = (double)(end.time_ns - span.begin_ns) / NS_PER_MS;
    if ((!end.thread && !end.batch) || freeze->kept_ms < LEAST_EXPLAINED_MS)
        return;

    struct costs costs = {0};
    struct path path = {0};
    path_since(&path, analysis, span.begin_ns, end);
    costs_add_path(&costs, analysis, &path, 1);
    ranking_of_costs(&freeze->costs, analysis, &costs);
    if (freeze->costs.items.count)
        freeze->blame = cost_blame(analysis, &costs, freeze->costs.items.items);
    if (freeze->blame.executor.queue && may_be_slow_gpu(analysis, process, kept, batch)) {
        freeze->may_be_slow_gpu = true;
        freeze->blame.confidence = MIN(freeze->blame.confidence, LIKELY_CONFIDENCE / 2);
    }

    vec_foreach (step, &path.steps) {
        if (step->state &&
            2 * (double)(step->end_ns - step->begin_ns) > freeze->kept_ms * NS_PER_MS)
            freeze->lock_holder = step->state->sleep.owner;
    }

    double inferred_ns = 0, spin_ns = 0;
    vec_foreach (cost, &costs.items)
        inferred_ns += cost->inferred_ns;
    vec_foreach (cost, &costs.items)
        spin_ns +=
            functions_stack_traits(&analysis->functions, cost->stack) & TRAIT_SPIN ? cost->ns : 0;
    freeze->was_spinning = spin_ns > freeze->kept_ms * NS_PER_MS / 2;
    freeze->inferred = inferred_ns > freeze->kept_ms * NS_PER_MS / 2;
    path_finish(&path);
    costs_finish(&costs);
}
