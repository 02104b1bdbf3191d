#include "analysis/critical_slices.h"

#include "analysis/legs.h"
#include "util/time.h"

#define LEAST_LEG_NS 20000

/* The paths of frames in flight overlap, so each takes the first lane that is free. */
struct lane {
    track_id track;
    int64_t free_ns;
};

typedef VEC(struct lane) lane_list;

static track_id take_lane(struct timeline *timeline, lane_list *lanes, process_id process,
                          const leg_list *legs)
{
    size_t index = 0;

    while (index < lanes->count && lanes->items[index].free_ns > legs->items->begin_ns)
        index++;
    if (index == lanes->count) {
        struct track track = {
            .kind = TRACK_FLAT,
            .name = strtab_printf(&timeline->strings, "Critical path %zu", index + 1),
            .process = process,
        };
        vec_push(lanes, (struct lane){.track = timeline_add_track(timeline, track)});
    }
    lanes->items[index].free_ns = vec_last(legs)->end_ns;
    return lanes->items[index].track;
}

static void add_place(struct walker *walker, struct place place)
{
    struct timeline *timeline = walker->lookup.timeline;

    timeline_add_text_arg(timeline, place.queue ? "queue" : "thread",
                          walker_place_name(walker, place));
    if (place.thread)
        timeline_add_arg(timeline, "tid", ARG_INT,
                         (uint64_t)timeline->threads.items[place.thread].tid);
}

static void add_leg(struct walker *walker, track_id track, const struct frame_row *row,
                    const struct leg *leg)
{
    struct timeline *timeline = walker->lookup.timeline;
    struct slice slice = {
        .begin_ns = leg->begin_ns,
        .end_ns = leg->end_ns,
        .track = track,
        .name = strtab_printf(&timeline->strings, "%s: %s", cause_name(leg->cause), leg->activity),
        .category = CATEGORY_CRITICAL,
        .flags = leg->inferred ? SLICE_INFERRED : 0,
    };

    timeline_add_slice(timeline, slice);
    timeline_add_arg(timeline, "frame", ARG_UINT, row->frame->number);
    timeline_add_text_arg(timeline, "cause", cause_name(leg->cause));
    add_place(walker, leg->place);
}

static void add_paths(struct walker *walker, const struct series *series, lane_list *lanes)
{
    struct path path = {0};
    leg_list legs = {0};

    vec_foreach (row, &series->rows) {
        if (!frame_has_path(row))
            continue;
        series_path(&path, walker, series, row, MEASURE_FRAME);
        legs_of_path(&legs, walker, &path, LEAST_LEG_NS);
        if (!legs.count)
            continue;

        track_id track = take_lane(walker->lookup.timeline, lanes, series->process, &legs);
        vec_foreach (leg, &legs)
            add_leg(walker, track, row, leg);
    }
    path_finish(&path);
    vec_finish(&legs);
}

static void add_hitch(struct walker *walker, const struct hitch *hitch)
{
    struct timeline *timeline = walker->lookup.timeline;
    struct slice slice = {
        .begin_ns = hitch->row->begin_ns,
        .end_ns = hitch->row->end_ns,
        .track = timeline_track(timeline, hitch->series->process, 0, TRACK_FLAT, "Hitches"),
        .name =
            strtab_printf(&timeline->strings, "%s: %s", cause_name(hitch->cause), hitch->culprit),
        .category = CATEGORY_HITCH,
        .flags = hitch->inferred ? SLICE_INFERRED : 0,
    };

    timeline_add_slice(timeline, slice);
    timeline_add_arg(timeline, "frame", ARG_UINT, hitch->row->frame->number);
    timeline_add_text_arg(timeline, "cause", cause_name(hitch->cause));
    timeline_add_text_arg(timeline, "culprit", hitch->culprit);
    timeline_add_arg(timeline, "usual_ns", ARG_INT, (uint64_t)(hitch->usual_ms * NS_PER_MS));
    add_place(walker, hitch->place);
}

void critical_slices_add(struct report *report)
{
    vec_foreach (process, &report->processes) {
        lane_list lanes = {0};

        vec_foreach (series, &process->series)
            add_paths(&report->walker, series, &lanes);
        vec_foreach (hitch, &process->hitches)
            add_hitch(&report->walker, hitch);
        vec_finish(&lanes);
    }
}
