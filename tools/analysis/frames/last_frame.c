#include "analysis/frames/last_frame.h"

/* As everywhere in the report, ITT frames count only where nothing was presented. */
const struct frame *last_frame(const struct lookup *lookup, process_id process)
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

struct span freeze_span(const struct lookup *lookup, struct scope scope, process_id process)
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
        span.begin_ns >= scope.window.end_ns || span.end_ns <= scope.window.begin_ns)
        return (struct span){0};
    return span;
}
