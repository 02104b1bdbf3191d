#include "analysis/overview/overview.h"

#include "analysis/critical_path/segments.h"
#include "analysis/frames/last_frame.h"
#include "analysis/overview/buckets.h"
#include "analysis/overview/counter_means.h"
#include "analysis/overview/lanes.h"

/* These keep a page small enough to attach. An item is a segment, a span or a cost, and takes about
 * 14 bytes there. Closeups get what the rest leaves of MOST_ITEMS, within their own bounds. */
#define MOST_BUCKETS 1600
#define MOST_COUNTER_VALUES 50000
#define MOST_ITEMS 240000
#define MOST_CLOSEUP_ITEMS 100000
#define LEAST_CLOSEUP_ITEMS 40000
#define ITEMS_PER_HITCH 10
#define ITEMS_PER_CLOSEUP 8 /* besides those in it */

#define LINKED_FINDINGS 5
#define LEAST_BUCKETS 8
#define LEAST_BRANCH_SHARE 0.003

/* Which frames get a closeup first. */
enum interest {
    INTEREST_ORDINARY,
    INTEREST_HITCH,
    INTEREST_WORST_OF_GROUP,
    INTEREST_LINKED, /* asked for, or named by a finding */
};

struct candidate {
    struct series_overview *overview;
    const struct frame_row *row;
    enum measure measure;
    enum interest interest;
};

typedef VEC(struct candidate) closeup_candidates;

static void raise_interest(struct candidate *candidates, const struct frame_row *row,
                           enum interest interest)
{
    const struct series *series = candidates->overview->series;

    if (series_has_row(series, row)) {
        struct candidate *frame = &candidates[row - series->rows.items];
        frame->interest = MAX(frame->interest, interest);
    }
}

static void add_candidates(closeup_candidates *all, struct series_overview *overview,
                           const struct process_report *process, const struct frame_row *opening)
{
    const struct series *series = overview->series;
    size_t first = all->count;

    vec_reserve(all, series->rows.count);
    vec_foreach (row, &series->rows) {
        const struct hitch *hitch = row->slow ? report_frame(process, series, row).hitch : NULL;

        vec_push(all, (struct candidate){overview, row, hitch ? hitch->measure : MEASURE_FRAME,
                                         hitch ? INTEREST_HITCH : INTEREST_ORDINARY});
    }
    vec_foreach (group, &process->groups)
        raise_interest(&all->items[first], group->worst->row, INTEREST_WORST_OF_GROUP);
    for (size_t i = 0; i < MIN(process->findings.count, LINKED_FINDINGS); i++) {
        vec_foreach (row, &process->findings.items[i].rows)
            raise_interest(&all->items[first], *row, INTEREST_LINKED);
    }
    raise_interest(&all->items[first], opening, INTEREST_LINKED);
}

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    int64_t left_ns = left->row->end_ns - left->row->begin_ns;
    int64_t right_ns = right->row->end_ns - right->row->begin_ns;

    if (left->interest != right->interest)
        return COMPARE(right->interest, left->interest);
    return left_ns != right_ns ? COMPARE(right_ns, left_ns)
                               : COMPARE(left->row->begin_ns, right->row->begin_ns);
}

static struct closeup make_closeup(struct call_trees *trees, const struct candidate *frame)
{
    struct analysis *analysis = trees->analysis;
    const struct series *series = frame->overview->series;
    struct closeup closeup = {.row = frame->row,
                              .window = {frame->row->begin_ns, frame->row->end_ns}};
    struct costs costs = {0};
    struct path path = {0};

    series_path(&path, analysis, series, frame->row, frame->measure);
    vec_foreach (step, &path.steps)
        costs_add_step(&costs, analysis, step, 1);
    call_tree_of_costs(&closeup.costs, trees, &costs, LEAST_BRANCH_SHARE);
    segments_of_frame(&closeup.path, analysis, series, frame->row, frame->measure);
    vec_foreach (segment, &closeup.path) {
        closeup.window.begin_ns = MIN(closeup.window.begin_ns, segment->begin_ns);
        closeup.window.end_ns = MAX(closeup.window.end_ns, segment->end_ns);
    }
    lanes_add(&closeup, analysis, series->process);
    path_finish(&path);
    costs_finish(&costs);
    return closeup;
}

static size_t count_items(const struct closeup *closeup)
{
    size_t count = ITEMS_PER_CLOSEUP + closeup->path.count + closeup->costs.items.count;

    vec_foreach (lane, &closeup->lanes)
        count += 1 + lane->spans.count;
    return count;
}

static size_t closeup_budget(const struct overview *overview)
{
    size_t items = 0;

    vec_foreach (process, &overview->processes) {
        items += ITEMS_PER_HITCH * process->process->hitches.count;
        vec_foreach (series, &process->series) {
            items += series->series->rows.count;
            vec_foreach (bucket, &series->buckets)
                items += 1 + bucket->costs.items.count;
        }
    }
    return MIN(MOST_ITEMS - MIN(items, MOST_ITEMS - LEAST_CLOSEUP_ITEMS), MOST_CLOSEUP_ITEMS);
}

static void add_closeups(struct overview *overview, struct call_trees *trees)
{
    closeup_candidates candidates = {0};
    size_t items = 0, budget = closeup_budget(overview);

    vec_foreach (process, &overview->processes) {
        vec_foreach (series, &process->series)
            add_candidates(&candidates, series, process->process, overview->opening.row);
    }
    vec_sort(&candidates, compare_candidates);
    vec_foreach (frame, &candidates) {
        if (items >= budget && frame->interest != INTEREST_LINKED)
            break;
        if (!frame_has_path(frame->row))
            continue;
        vec_push(&frame->overview->closeups, make_closeup(trees, frame));
        items += count_items(vec_last(&frame->overview->closeups));
    }
    vec_finish(&candidates);
}

static size_t count_rows(const struct report *report)
{
    size_t count = 0;

    vec_foreach (process, &report->processes) {
        vec_foreach (series, &process->series)
            count += series->rows.count;
    }
    return count;
}

static void extend(struct span *window, int64_t begin_ns, int64_t end_ns)
{
    window->begin_ns = window->end_ns ? MIN(window->begin_ns, begin_ns) : begin_ns;
    window->end_ns = MAX(window->end_ns, end_ns);
}

static struct process_overview survey_process(struct call_trees *trees,
                                              const struct process_report *process)
{
    const struct analysis *analysis = trees->analysis;
    struct process_overview overview = {
        .process = process,
        .freeze = frozen_find(analysis->lookup, analysis->scope, process->process).span,
    };
    size_t row_count = count_rows(analysis->report);

    overview.window = overview.freeze;
    vec_foreach (series, &process->series) {
        size_t share = MOST_BUCKETS * series->rows.count / MAX(row_count, 1);

        vec_push(&overview.series, (struct series_overview){.series = series});
        buckets_add(vec_last(&overview.series), trees, MAX(share, LEAST_BUCKETS));
        extend(&overview.window, series->rows.items->begin_ns, vec_last(&series->rows)->end_ns);
    }
    counter_means_add(&overview, analysis->timeline,
                      MOST_COUNTER_VALUES / analysis->report->processes.count);
    return overview;
}

void overview_init(struct overview *overview, struct analysis *analysis, struct found_frame opening)
{
    struct call_trees trees = {.analysis = analysis};

    *overview = (struct overview){
        .report = analysis->report,
        .origin_ns = timeline_extent(analysis->timeline).begin_ns,
        .opening = opening,
    };
    vec_foreach (process, &analysis->report->processes)
        vec_push(&overview->processes, survey_process(&trees, process));
    add_closeups(overview, &trees);
    call_trees_finish(&trees);
}
