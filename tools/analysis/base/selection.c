#include "analysis/base/selection.h"

#include <inttypes.h>

#include "util/alloc.h"
#include "util/message.h"

static void extend(struct span *extent, int64_t begin_ns, int64_t end_ns)
{
    extent->begin_ns = MIN(extent->begin_ns, begin_ns);
    extent->end_ns = MAX(extent->end_ns, end_ns);
}

struct span timeline_extent(const struct timeline *timeline)
{
    struct span extent = {MAX_TIME_NS, 0};

    for (slice_id id = 1; id < timeline->slices.count; id++)
        extend(&extent, timeline->slices.items[id].begin_ns, timeline->slices.items[id].end_ns);
    vec_foreach (sample, &timeline->profile.samples)
        extend(&extent, sample->time_ns, sample->time_ns);
    vec_foreach (state, &timeline->schedule.states)
        extend(&extent, state->begin_ns, state->end_ns);
    extent.begin_ns = MIN(extent.begin_ns, extent.end_ns);
    return extent;
}

/* Frames of one track whose numbers rise. */
struct run {
    uint64_t number, count, selected_count;
    struct span selected;
};

static bool is_better(const struct run *run, const struct run *best)
{
    return run->selected_count != best->selected_count ? run->selected_count > best->selected_count
                                                       : run->count > best->count;
}

static bool find_frames(const struct selection *selection, const struct timeline *timeline,
                        struct span *window)
{
    struct run *runs = xcalloc(timeline->tracks.count, sizeof(*runs)), best = {0};
    uint64_t highest = 0;

    vec_foreach (frame, &timeline->graphics.frames) {
        const struct slice *slice = &timeline->slices.items[frame->slice];
        process_id process = timeline->tracks.items[slice->track].process;
        struct run *run = &runs[slice->track];
        if (selection->pid && timeline->processes.items[process].pid != selection->pid)
            continue;

        if (!run->count || frame->number <= run->number)
            *run = (struct run){.selected = {MAX_TIME_NS, 0}};
        run->number = frame->number;
        run->count++;
        if (frame->number >= selection->first_frame && frame->number <= selection->last_frame) {
            run->selected_count++;
            extend(&run->selected, slice->begin_ns, slice->end_ns);
        }
        best = is_better(run, &best) ? *run : best;
        highest = MAX(highest, frame->number);
    }
    free(runs);

    if (!best.count)
        message("--%s: the capture has no frames; --time takes seconds", selection->option);
    else if (!best.selected_count)
        message("--%s: the capture has none of those; its last is %" PRIu64, selection->option,
                highest);
    *window = best.selected;
    return best.selected_count;
}

static bool find_time(const struct selection *selection, const struct timeline *timeline,
                      struct span *window)
{
    struct span time = selection->time, extent = timeline_extent(timeline);

    /* A freeze may have no event in it. */
    vec_foreach (process, &timeline->processes)
        extent.end_ns = MAX(extent.end_ns, process->last_watch.span.end_ns);
    *window = (struct span){extent.begin_ns + time.begin_ns,
                            MIN(extent.begin_ns + time.end_ns, MAX_TIME_NS)};
    if (window->begin_ns > extent.end_ns)
        message("--%s: the capture is only %.3f s long", selection->option,
                (double)(extent.end_ns - extent.begin_ns) / NS_PER_S);
    return window->begin_ns <= extent.end_ns;
}

static bool has_pid(const struct timeline *timeline, int32_t pid)
{
    vec_foreach (process, &timeline->processes) {
        if (process->pid == pid)
            return true;
    }
    message("--pid: the capture has no process %d", (int)pid);
    return false;
}

bool selection_resolve(const struct selection *selection, const struct timeline *timeline,
                       struct scope *scope)
{
    *scope = (struct scope){ALL_TIME, selection->pid};
    if (selection->pid && !has_pid(timeline, selection->pid))
        return false;
    if (selection->has_frames)
        return find_frames(selection, timeline, &scope->window);
    return !selection->has_time || find_time(selection, timeline, &scope->window);
}

void scope_refuse_frame(struct scope scope, const struct timeline *timeline, uint64_t number)
{
    bool is_part = scope.window.begin_ns || scope.window.end_ns < MAX_TIME_NS;
    const char *place = is_part ? "the chosen part" : "the capture";
    uint64_t nearest = 0, least_distance = UINT64_MAX;

    vec_foreach (frame, &timeline->graphics.frames) {
        const struct slice *slice = &timeline->slices.items[frame->slice];
        uint64_t distance = MAX(frame->number, number) - MIN(frame->number, number);

        if (distance && distance < least_distance &&
            scope_has_process(scope, timeline, timeline->tracks.items[slice->track].process) &&
            scope_overlaps(scope, slice->begin_ns, slice->end_ns)) {
            nearest = frame->number;
            least_distance = distance;
        }
    }
    if (least_distance == UINT64_MAX)
        message("--frame %" PRIu64 ": %s has no frames", number, place);
    else
        message("--frame %" PRIu64 ": %s has no such frame; the nearest is %" PRIu64, number, place,
                nearest);
}
