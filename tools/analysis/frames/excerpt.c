#include "analysis/frames/excerpt.h"

#include <math.h>

#include "analysis/frames/last_frame.h"
#include "analysis/frames/levels.h"
#include "analysis/frames/series.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"
#include "util/time.h"

#define BYTES_PER_MB 1000000

#define BEFORE_HITCH_NS NS_PER_S
#define AFTER_HITCH_NS (NS_PER_S / 2)

/* As much as the flight recorder keeps. */
#define OF_FREEZE_NS (10 * (int64_t)NS_PER_S)

#define FRAMES_BEFORE 16
#define FRAMES_AFTER 14
/* Of the budget. */
#define MOST_HITCH_SHARE 0.75
#define STRETCHES 100

/* Holds what a window's slices depend on, and the frames that its own are compared with. */
#define MARGIN_NS (5 * (int64_t)NS_PER_S)
/* For many hitches, whose own spans already hold the frames before and after. */
#define NARROW_MARGIN_NS (NS_PER_S / 2)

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

static struct span span_of_rows(const struct series *series, size_t first, size_t end)
{
    return (struct span){series->all.items[first].begin_ns, series->all.items[end - 1].end_ns};
}

/* A slowdown is explained from some frames of each level. */
static void add_slowdowns(slow_frame_list *slow, const struct series *series, struct scope scope)
{
    rise_list rises = {0};

    levels_find_rises(&rises, series);
    vec_foreach (rise, &rises) {
        size_t usual = rise->first - MIN(rise->first - rise->before, FRAMES_BEFORE);
        struct span sides[] = {
            span_of_rows(series, usual, rise->first + 1),
            span_of_rows(series, rise->high, MIN(rise->high_end, rise->high + FRAMES_BEFORE)),
        };
        double extra_ms = (rise->during_ms - rise->usual_ms) * (double)(rise->end - rise->first);

        for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
            if (scope_overlaps(scope, sides[i].begin_ns, sides[i].end_ns))
                vec_push(slow, (struct slow_frame){sides[i], sides[i], (float)extra_ms});
        }
    }
    vec_finish(&rises);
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

static void find_slow_frames(slow_frame_list *slow, const struct timeline *timeline,
                             struct scope scope)
{
    struct lookup lookup;

    lookup_init(&lookup, timeline);
    for (process_id id = 1; id < timeline->processes.count; id++) {
        series_list all = {0};
        if (!scope_has_process(scope, timeline, id))
            continue;
        add_freeze(slow, frozen_find(&lookup, scope, id).span);
        series_list_build(&all, &lookup, scope, id);
        vec_foreach (series, &all)
            add_slow_frames(slow, series);
        if (all.count)
            add_slowdowns(slow, all.items, scope);
        series_list_finish(&all);
    }
    lookup_finish(&lookup);
}

/* The time around each hitch, as the flight recorder keeps it. */
static void excerpt_hitches(span_list *spans, const struct timeline *timeline, struct scope scope)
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

/* At most about `budget_ns` in all: as many of the worst hitches as fit, each with the neighbours
 * that it is compared with, and stretches of ordinary frames that are spread evenly. */
static void excerpt_within(span_list *spans, const struct timeline *timeline, struct scope scope,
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

static int64_t length_within(const span_list *spans, struct span extent)
{
    int64_t length_ns = 0;

    vec_foreach (span, spans)
        length_ns += MIN(span->end_ns, extent.end_ns) - MAX(span->begin_ns, extent.begin_ns);
    return length_ns;
}

bool excerpt_choose(const struct read_plan *plan, const struct timeline *survey, uint64_t size,
                    span_list *wanted)
{
    struct span extent = timeline_extent(survey);
    double share = (double)plan->budget / (double)MAX(size, plan->budget);
    int64_t budget_ns = (int64_t)(share * (double)(extent.end_ns - extent.begin_ns));
    struct scope scope;

    /* Where the program gives no frames, a survey cannot tell a rest from a stall or a hang. */
    if ((!survey->graphics.frames.count || survey->graphics.frames.items->inferred_submits) &&
        size <= plan->budget)
        return false;
    if (!selection_resolve(&plan->selection, survey, &scope))
        return false;
    if (plan->selection.around_hitches) {
        excerpt_hitches(wanted, survey, scope);
        bool is_narrow = wanted->count > 1 && (int64_t)wanted->count * 2 * MARGIN_NS > budget_ns;
        if (plan->is_for_trace)
            spans_merge(wanted, is_narrow ? NARROW_MARGIN_NS : MARGIN_NS);
    } else {
        vec_push(wanted, scope.window);
        spans_merge(wanted, MARGIN_NS);
    }

    if (!plan->is_for_trace && length_within(wanted, extent) > budget_ns) {
        wanted->count = 0;
        excerpt_within(wanted, survey, scope, budget_ns);
    }
    return true;
}

bool excerpt_is_needed(const struct read_plan *plan, uint64_t size)
{
    bool is_part = selection_has_window(&plan->selection);

    if (!plan->is_for_trace)
        return size > plan->budget || plan->selection.around_hitches;
    /* Said now, since the warning of the trace's size may be minutes away. */
    if (size > plan->budget && !is_part)
        message("reading all %s MB into memory; " EXCERPT_ADVICE,
                text_count((size + BYTES_PER_MB - 1) / BYTES_PER_MB).text);
    return size > plan->budget && is_part;
}

bool excerpt_to_show(const struct selection *selection, const struct timeline *timeline,
                     struct scope scope, span_list *shown)
{
    if (!selection->around_hitches) {
        vec_push(shown, scope.window);
        return true;
    }

    bool is_narrowed = selection->has_frames || selection->has_time || selection->pid;
    excerpt_hitches(shown, timeline, scope);
    if (!shown->count)
        message("--around-hitches: there are no hitches%s",
                is_narrowed ? " in the chosen part" : "");
    return shown->count;
}
