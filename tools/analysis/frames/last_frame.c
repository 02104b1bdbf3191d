#include "analysis/frames/last_frame.h"

struct last_calls {
    int64_t end_ns;         /* when a Vulkan call last began or returned */
    thread_id stuck_thread; /* the last to go into one that never returned, or 0 */
};

/* As everywhere in the report, ITT frames count only where nothing was presented. Inferred frames
 * do not count, since a loop may simply be done. */
static const struct frame *last_frame(const struct lookup *lookup, process_id process)
{
    const struct frame *last = NULL;

    vec_foreach (frame, &lookup->timeline->graphics.frames) {
        const struct slice *slice = lookup_slice(lookup, frame->slice);
        if (lookup->timeline->tracks.items[slice->track].process != process ||
            frame->inferred_submits)
            continue;
        if (!last || (!last->present == !frame->present
                          ? slice->end_ns > lookup_slice(lookup, last->slice)->end_ns
                          : frame->present != 0))
            last = frame;
    }
    return last;
}

static slice_id hung_batch(const struct lookup *lookup, process_id process)
{
    vec_foreach (batch, &lookup->gpu) {
        const struct slice *slice = lookup_slice(lookup, batch->slice);
        if (slice->category == CATEGORY_GPU_UNFINISHED &&
            slice->end_ns - slice->begin_ns >= LEAST_FREEZE_NS &&
            lookup->timeline->tracks.items[slice->track].process == process)
            return batch->slice;
    }
    return 0;
}

static struct last_calls last_calls(const struct lookup *lookup, process_id process)
{
    struct last_calls last = {0};
    int64_t stuck_ns = 0;

    vec_foreach (call, &lookup->calls) {
        const struct slice *slice = lookup_slice(lookup, call->slice);
        if (lookup_process_of(lookup, call->key) != process || slice->category != CATEGORY_VULKAN)
            continue;

        bool is_stuck = slice->flags & SLICE_UNFINISHED;
        if (is_stuck && slice->begin_ns > stuck_ns) {
            stuck_ns = slice->begin_ns;
            last.stuck_thread = call->key;
        }
        last.end_ns = MAX(last.end_ns, is_stuck ? slice->begin_ns : slice->end_ns);
    }
    return last;
}

/* A program with no frames may well be idle. It hangs if it waits for something with no limit. */
static bool hangs(const struct lookup *lookup, process_id process, struct last_calls calls,
                  slice_id batch)
{
    const struct timeline *timeline = lookup->timeline;
    const struct process *about = &timeline->processes.items[process];
    const struct thread_state *state = schedule_state_at(
        &timeline->schedule, timeline_find_thread(timeline, about->pid, about->pid),
        about->last_watch.events_end_ns - LEAST_FREEZE_NS);

    return calls.stuck_thread || batch ||
           (calls.end_ns && state && state->kind == THREAD_ASLEEP && state->sleep.is_untimed &&
            state->sleep.cause == SLEEP_FUTEX);
}

struct frozen frozen_find(const struct lookup *lookup, struct scope scope, process_id process)
{
    const struct last_watch *watch = &lookup->timeline->processes.items[process].last_watch;

    if (!watch->span.end_ns)
        return (struct frozen){0};

    struct frozen frozen = {watch->span, last_frame(lookup, process),
                            .hung_batch = hung_batch(lookup, process)};
    struct span *span = &frozen.span;
    if (frozen.last_frame) {
        span->begin_ns =
            MAX(span->begin_ns, lookup_slice(lookup, frozen.last_frame->slice)->end_ns);
    } else if (!watch->has_swapchain) {
        struct last_calls calls = last_calls(lookup, process);
        frozen.stuck_thread = calls.stuck_thread;
        span->begin_ns = hangs(lookup, process, calls, frozen.hung_batch)
                             ? MAX(span->begin_ns, calls.end_ns)
                             : span->end_ns;
    }
    if (watch->events_end_ns - span->begin_ns < LEAST_FREEZE_NS ||
        !scope_overlaps(scope, span->begin_ns, span->end_ns))
        return (struct frozen){0};
    return frozen;
}
