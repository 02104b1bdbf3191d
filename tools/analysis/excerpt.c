#include "analysis/excerpt.h"

#include <math.h>

#include "analysis/freeze.h"
#include "analysis/series.h"
#include "util/alloc.h"

#define BEFORE_HITCH_NS NS_PER_S
#define AFTER_HITCH_NS (NS_PER_S / 2)

/* As much as the flight recorder keeps. */
#define OF_FREEZE_NS (10 * (int64_t)NS_PER_S)

#define FRAMES_BEFORE 16
#define FRAMES_AFTER 14
/* Of the budget. */
#define MOST_HITCH_SHARE 0.75
#define STRETCHES 100

struct slow_frame {
    struct span own, with_neighbours;
    float extra_ms;
};

typedef VEC(struct slow_frame) slow_frame_list;

static void add_slow_frames(slow_frame_list *slow, const struct series *series)
{
    vec_foreach (row, &series->rows) {
        size_t index = (size_t)(row - series->all.items);
        struct slow_frame frame = {.own = {row->begin_ns, row->end_ns}};
        if (!row->slow)
            continue;

        frame.with_neighbours = (struct span){
            (row - MIN(index, FRAMES_BEFORE))->begin_ns,
            row[MIN(series->all.count - 1 - index, FRAMES_AFTER)].end_ns,
        };
        for (int measure = 0; measure < MEASURE_COUNT; measure++) {
            if (row->slow & 1u << measure)
                frame.extra_ms = MAX(frame.extra_ms, row->ms[measure] - row->usual_ms[measure]);
        }
        vec_push(slow, frame);
    }
}

static void add_freeze(slow_frame_list *slow, struct span freeze)
{
    if (!freeze.end_ns)
        return;
    freeze.end_ns = MIN(freeze.end_ns, freeze.begin_ns + OF_FREEZE_NS);
    vec_push(slow, (struct slow_frame){
                       .own = freeze,
                       .with_neighbours = {freeze.begin_ns, freeze.begin_ns + NS_PER_S},
                       .extra_ms = INFINITY,
                   });
}

static void find_slow_frames(slow_frame_list *slow, struct timeline *timeline, struct scope scope)
{
    struct lookup lookup;

    lookup_init(&lookup, timeline, scope);
    for (process_id id = 1; id < timeline->processes.count; id++) {
        series_list all = {0};
        if (!lookup_covers(&lookup, id))
            continue;
        add_freeze(slow, freeze_span(&lookup, id));
        series_list_build(&all, &lookup, id);
        vec_foreach (series, &all)
            add_slow_frames(slow, series);
        series_list_finish(&all);
    }
    lookup_finish(&lookup);
}

void excerpt_hitches(span_list *spans, struct timeline *timeline, struct scope scope)
{
    slow_frame_list slow = {0};

    find_slow_frames(&slow, timeline, scope);
    vec_foreach (frame, &slow)
        vec_push(spans,
                 (struct span){MAX(frame->own.begin_ns - BEFORE_HITCH_NS, scope.window.begin_ns),
                               MIN(frame->own.end_ns + AFTER_HITCH_NS, scope.window.end_ns)});
    spans_merge(spans, 0);
    vec_finish(&slow);
}

static int compare_slow_frames(const void *a, const void *b)
{
    const struct slow_frame *left = a, *right = b;

    return left->extra_ms != right->extra_ms ? COMPARE(right->extra_ms, left->extra_ms)
                                             : COMPARE(left->own.begin_ns, right->own.begin_ns);
}

void excerpt_within(span_list *spans, struct timeline *timeline, struct scope scope,
                    int64_t budget_ns)
{
    struct span extent = timeline_extent(timeline);
    int64_t begin_ns = MAX(scope.window.begin_ns, extent.begin_ns), spent_ns = 0;
    int64_t step_ns = (MIN(scope.window.end_ns, extent.end_ns) - begin_ns) / STRETCHES;
    slow_frame_list slow = {0};

    find_slow_frames(&slow, timeline, scope);
    vec_sort(&slow, compare_slow_frames);
    vec_foreach (frame, &slow) {
        int64_t length_ns = frame->with_neighbours.end_ns - frame->with_neighbours.begin_ns;
        if ((double)(spent_ns + length_ns) <= MOST_HITCH_SHARE * (double)budget_ns) {
            vec_push(spans, frame->with_neighbours);
            spent_ns += length_ns;
        }
    }
    for (int64_t i = 0, length_ns = (budget_ns - spent_ns) / STRETCHES; i < STRETCHES; i++) {
        int64_t at_ns = begin_ns + i * step_ns + (step_ns - length_ns) / 2;
        vec_push(spans, (struct span){at_ns, at_ns + length_ns});
    }
    spans_merge(spans, 0);
    vec_finish(&slow);
}
