#include "export/trace/findings.h"

#include "report/report.h"
#include "util/alloc.h"
#include "util/time.h"

/* The paths of frames in flight overlap, so each takes the first lane that is free. */
struct lane {
    track_id track;
    int64_t free_ns;
};

typedef VEC(struct lane) lane_list;

static track_id take_lane(struct timeline *timeline, lane_list *lanes, process_id process,
                          const segment_list *segments)
{
    size_t index = 0;

    while (index < lanes->count && lanes->items[index].free_ns > segments->items->begin_ns)
        index++;
    if (index == lanes->count) {
        struct track track = {
            .kind = TRACK_FLAT,
            .name = strtab_printf(&timeline->strings, "Critical path %zu", index + 1),
            .process = process,
        };
        vec_push(lanes, (struct lane){.track = timeline_add_track(timeline, track)});
    }
    lanes->items[index].free_ns = vec_last(segments)->end_ns;
    return lanes->items[index].track;
}

static void add_executor(struct timeline *timeline, const struct report *report,
                         struct executor executor)
{
    timeline_add_text_arg(timeline, executor.queue ? "queue" : "thread",
                          report_executor_name(report, executor));
    if (executor.thread)
        timeline_add_arg(timeline, "tid", ARG_INT,
                         (uint64_t)timeline->threads.items[executor.thread].tid);
}

static void add_segment(struct timeline *timeline, const struct report *report, track_id track,
                        const struct frame_row *row, const struct segment *segment)
{
    struct slice slice = {
        .begin_ns = segment->begin_ns,
        .end_ns = segment->end_ns,
        .track = track,
        .name = strtab_printf(&timeline->strings, "%s: %s", cause_name(segment->cause),
                              segment->activity),
        .category = CATEGORY_CRITICAL,
        .flags = segment->inferred ? SLICE_INFERRED : 0,
    };

    timeline_add_slice(timeline, slice);
    timeline_add_arg(timeline, "frame", ARG_UINT, row->frame->number);
    timeline_add_text_arg(timeline, "cause", cause_name(segment->cause));
    add_executor(timeline, report, segment->executor);
}

static void add_paths(struct timeline *timeline, const struct report *report,
                      const struct series *series, lane_list *lanes)
{
    vec_foreach (row, &series->rows) {
        if (!row->detail || !row->detail->path.count)
            continue;

        track_id track = take_lane(timeline, lanes, series->process, &row->detail->path);
        vec_foreach (segment, &row->detail->path)
            add_segment(timeline, report, track, row, segment);
    }
}

static void add_blame(struct timeline *timeline, const struct report *report,
                      const struct hitch *hitch, enum category category,
                      const struct frame_row *first, int64_t end_ns)
{
    struct slice slice = {
        .begin_ns = first->begin_ns,
        .end_ns = end_ns,
        .track = timeline_track(timeline, hitch->series->process, 0, TRACK_FLAT,
                                category == CATEGORY_HITCH ? "Hitches" : "Slowdowns"),
        .name =
            strtab_printf(&timeline->strings, "%s: %s", cause_name(hitch->cause), hitch->culprit),
        .category = (uint8_t)category,
        .flags = hitch->inferred ? SLICE_INFERRED : 0,
    };

    timeline_add_slice(timeline, slice);
    timeline_add_arg(timeline, "frame", ARG_UINT, first->frame->number);
    timeline_add_text_arg(timeline, "cause", cause_name(hitch->cause));
    timeline_add_text_arg(timeline, "culprit", hitch->culprit);
    timeline_add_text_arg(timeline, "owner", owner_name(hitch->owner));
    timeline_add_arg(timeline, "confidence_percent", ARG_UINT, (uint64_t)(100 * hitch->confidence));
    timeline_add_arg(timeline, "usual_ns", ARG_INT, (uint64_t)(hitch->usual_ms * NS_PER_MS));
    add_executor(timeline, report, hitch->executor);
}

/* One that another adds to is shown up to there. */
static void add_slowdowns(struct timeline *timeline, const struct report *report,
                          const slowdown_list *slowdowns)
{
    vec_foreach (slowdown, slowdowns) {
        int64_t next_ns =
            slowdown == vec_last(slowdowns) ? INT64_MAX : slowdown[1].first_row->begin_ns;
        add_blame(timeline, report, &slowdown->blame, CATEGORY_SLOWDOWN, slowdown->first_row,
                  MIN(slowdown->last_row->end_ns, next_ns));
    }
}

void findings_show(struct timeline *timeline, const struct report *report)
{
    vec_foreach (process, &report->processes) {
        lane_list lanes = {0};

        vec_foreach (series, &process->series)
            add_paths(timeline, report, series, &lanes);
        vec_foreach (hitch, &process->hitches)
            add_blame(timeline, report, hitch, CATEGORY_HITCH, hitch->row, hitch->row->end_ns);
        add_slowdowns(timeline, report, &process->slowdowns);
        vec_finish(&lanes);
    }
}
