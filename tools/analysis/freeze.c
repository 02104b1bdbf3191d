#include "analysis/freeze.h"

#include "util/alloc.h"

#define LEAST_EXPLAINED_MS 100

/* As everywhere in the report, ITT frames count only where nothing was presented. */
static const struct frame *last_frame(const struct lookup *lookup, process_id process)
{
    const struct frame *last = NULL;

    vec_foreach (frame, &lookup->timeline->graphics.frames) {
        const struct slice *slice = lookup_slice(lookup, frame->slice);
        if (lookup->timeline->tracks.items[slice->track].process != process)
            continue;
        if (!last || (!last->present == !frame->present
                          ? slice->end_ns > lookup_slice(lookup, last->slice)->end_ns
                          : frame->present != 0))
            last = frame;
    }
    return last;
}

struct span freeze_span(const struct lookup *lookup, process_id process)
{
    const struct last_watch *watch = &lookup->timeline->processes.items[process].last_watch;
    struct span span = watch->span;

    if (!span.end_ns)
        return span;

    const struct frame *last = last_frame(lookup, process);
    if (last)
        span.begin_ns = MAX(span.begin_ns, lookup_slice(lookup, last->slice)->end_ns);
    if ((!last && !watch->has_swapchain) ||
        watch->events_end_ns - span.begin_ns < LEAST_FREEZE_NS ||
        span.begin_ns >= lookup->scope.window.end_ns ||
        span.end_ns <= lookup->scope.window.begin_ns)
        return (struct span){0};
    return span;
}

void freeze_find(struct freeze *freeze, struct walker *walker, process_id process)
{
    const struct lookup *lookup = &walker->lookup;
    const struct last_watch *watch = &lookup->timeline->processes.items[process].last_watch;
    struct span span = freeze_span(lookup, process);

    if (!span.end_ns)
        return;
    freeze->ms = (double)(span.end_ns - span.begin_ns) / NS_PER_MS;
    freeze->may_be_longer = watch->was_stopped || span.begin_ns == watch->span.begin_ns;
    freeze->ended_unseen = watch->was_stopped;

    const struct frame *last = last_frame(lookup, process);
    int32_t pid = lookup->timeline->processes.items[process].pid;
    struct point end = {
        .time_ns = lookup_whole_until(lookup, process, span.begin_ns, watch->events_end_ns),
        .thread = last ? last->thread : timeline_find_thread(lookup->timeline, pid, pid),
    };
    freeze->kept_ms = (double)(end.time_ns - span.begin_ns) / NS_PER_MS;
    if (!end.thread || freeze->kept_ms < LEAST_EXPLAINED_MS)
        return;

    struct costs costs = {0};
    struct path path = {0};
    path_since(&path, walker, span.begin_ns, end);
    costs_add_path(&costs, walker, &path, 1);
    ranking_of_costs(&freeze->costs, walker, &costs);

    double inferred_ns = 0;
    vec_foreach (cost, &costs.items)
        inferred_ns += cost->inferred_ns;
    freeze->inferred = inferred_ns > freeze->kept_ms * NS_PER_MS / 2;
    path_finish(&path);
    costs_finish(&costs);
}
