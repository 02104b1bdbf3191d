#include "analysis/analyse.h"

#include "analysis/attribution/groups.h"
#include "analysis/attribution/slowdowns.h"
#include "analysis/critical_path/helpers.h"
#include "analysis/frames/series.h"
#include "analysis/summary/advice.h"
#include "analysis/summary/caveats.h"
#include "analysis/summary/cost_owner.h"
#include "analysis/summary/display.h"
#include "analysis/summary/frame_split.h"
#include "analysis/summary/freeze.h"
#include "analysis/summary/headlines.h"
#include "analysis/summary/lost_time.h"
#include "analysis/summary/pacing.h"
#include "analysis/summary/setup.h"
#include "analysis/summary/startup.h"
#include "analysis/summary/task_totals.h"
#include "analysis/summary/unnamed_code.h"
#include "analysis/summary/verdict.h"
#include "util/alloc.h"
#include "util/time.h"

/* Of the functions on the usual path; no gain is given for a later one. */
#define INCLUSIVE_ITEMS 20

static void advise(struct hitch *hitch, struct analysis *analysis)
{
    hitch->unnamed = unnamed_code_find(analysis, hitch);
    hitch->advice = advice_for_hitch(analysis, hitch);
}

static double inclusive_ms(const struct analysis *analysis, const struct costs *costs,
                           string_id name)
{
    double ns = 0;

    vec_foreach (cost, &costs->items) {
        if (stack_has_name(&analysis->report->stacks, cost->stack, name))
            ns += cost->ns;
    }
    return ns / NS_PER_MS;
}

/* `costs` are those of `count` ordinary frames. */
static void find_limit(struct process_report *process, struct analysis *analysis,
                       const struct costs *costs, size_t count)
{
    struct hitch *limit = &process->limit;
    struct costs folded = {0};

    helpers_fold(&folded, analysis, costs);
    ranking_of_costs(&process->usual_path, analysis, &folded);
    vec_foreach (item, &process->usual_path.items) {
        item->ms /= (double)count;
        if (item - process->usual_path.items.items < INCLUSIVE_ITEMS)
            item->inclusive_ms = inclusive_ms(analysis, costs, item->name) / (double)count;
    }
    if (process->usual_path.items.count) {
        *limit = cost_blame(analysis, &folded, process->usual_path.items.items);
        limit->series = process->series.items;
        limit->ms = limit->series->measures[MEASURE_FRAME].p50;
        advise(limit, analysis);
    }
    costs_finish(&folded);
}

static void walk_frames(struct process_report *process, struct analysis *analysis,
                        struct series *series, struct overheads *overheads)
{
    const struct schedule *schedule = &analysis->timeline->schedule;
    bool is_main = series == process->series.items;
    /* After `record -p`, the frames from before it tell less, and do not count. */
    bool has_sampled =
        schedule_covers(schedule, vec_last(&series->rows)->frame->thread,
                        series->rows.items->begin_ns, vec_last(&series->rows)->end_ns);
    struct bound_tally bound_tally = {0};
    struct pacing pacing = {0};
    struct path path = {0};
    size_t ordinary_count = 0;

    vec_foreach (row, &series->rows) {
        struct path_sums sums = {0};
        if (!frame_has_path(row))
            continue;

        series_path(&path, analysis, series, row, MEASURE_FRAME);
        path_foreach (step, sign, &path)
            path_sums_add(&sums, step, sign);
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            row->cause_ms[cause] = (float)(sums.cause_ns[cause] / NS_PER_MS);
        if (row->is_loading || (has_sampled && !schedule_covers(schedule, row->frame->thread,
                                                                row->begin_ns, row->end_ns)))
            continue;
        if (frame_is_ordinary(row)) {
            ordinary_count++;
            bound_tally_add(&bound_tally, &sums);
            pacing_add_frame(&pacing, analysis, series, row, &path);
            if (is_main)
                overheads_add_frame(overheads, analysis, row, &path);
        }
        if (frame_is_ordinary(row) || is_main)
            costs_add_path(frame_is_ordinary(row) ? &bound_tally.costs : &process->path_costs,
                           analysis, &path, 1);
    }
    frame_split_add(series, analysis->lookup, &process->gpu, &bound_tally.costs);
    for (size_t i = 0; is_main && i < bound_tally.costs.items.count; i++)
        costs_add(&process->path_costs, bound_tally.costs.items.items[i], 1);
    if (is_main)
        find_limit(process, analysis, &bound_tally.costs, ordinary_count);

    struct verdict verdict = bound_tally_finish(&bound_tally, analysis);
    pacing_conclude(&pacing, analysis, series, &verdict);
    if (is_main)
        process->verdict = verdict;
    if (is_main && verdict.bound == BOUND_PRESENT)
        process->limit = (struct hitch){0};
    path_finish(&path);
}

/* With no frames, the path is that of the last batch, back to the first. */
static void walk_run(struct process_report *process, struct analysis *analysis)
{
    const struct lookup *lookup = analysis->lookup;
    const struct busy_span *first = NULL, *last = NULL;
    struct path_sums sums = {0};
    struct bound_tally bound_tally = {0};

    vec_foreach (span, &process->gpu.spans) {
        if (scope_overlaps(analysis->scope, span->begin_ns, span->end_ns)) {
            first = first ? first : span;
            last = span;
        }
    }
    if (!last)
        return;

    struct point at = {.time_ns = MIN(last->end_ns, analysis->scope.window.end_ns),
                       .batch = last->last};
    for (int64_t begin_ns = MAX(first->begin_ns, analysis->scope.window.begin_ns);
         at.time_ns > begin_ns;) {
        struct step step = walk_back(analysis, &at, begin_ns);
        if (lookup_has_omission(lookup, process->process, step.begin_ns, step.end_ns))
            continue;
        path_sums_add(&sums, &step, 1);
        costs_add_step(&bound_tally.costs, analysis, &step, 1);
    }
    /* A program that sleeps, and presents nothing, has no rate to hold. */
    sums.timer_ns = 0;
    bound_tally_add(&bound_tally, &sums);
    vec_foreach (cost, &bound_tally.costs.items)
        costs_add(&process->path_costs, *cost, 1);
    process->verdict = bound_tally_finish(&bound_tally, analysis);
}

static void rank(struct process_report *process, struct analysis *analysis)
{
    ranking_of_costs(&process->path, analysis, &process->path_costs);
    ranking_of_pipelines(&process->pipelines, analysis, process->process);
    ranking_of_labels(&process->labels, analysis, process->process);
    ranking_of_waits(&process->waits, analysis, process->process);
    task_totals_find(&process->tasks, analysis, process->process);
}

/* `main_overheads` are those of the process with the most frames so far. */
static void add_process(struct analysis *analysis, struct blamer *blamer, process_id id,
                        struct overheads *main_overheads)
{
    struct process_report process = {.process = id};
    struct overheads overheads = {0};

    series_list_build(&process.series, analysis->lookup, analysis->scope, id);
    gpu_use_init(&process.gpu, analysis, id);
    freeze_find(&process.freeze, analysis, id);
    if (!process_report_has_graphics(&process)) {
        process_report_finish(&process);
        return;
    }

    vec_foreach (series, &process.series)
        display_summarise(series, analysis->lookup);
    vec_foreach (series, &process.series)
        walk_frames(&process, analysis, series, &overheads);
    if (overheads.frame_count > main_overheads->frame_count) {
        overheads_finish(main_overheads);
        *main_overheads = overheads;
    } else {
        overheads_finish(&overheads);
    }
    if (!process.series.count) {
        walk_run(&process, analysis);
        gpu_use_explain_idle(&process.gpu, analysis, id);
    }
    hitches_find(&process.hitches, blamer, &process.series);
    if (process.series.count) {
        slowdowns_find(&process.slowdowns, blamer, process.series.items);
        startup_find(&process.loads, analysis, process.series.items);
    }
    groups_build(&process.groups, &process.hitches, &analysis->report->strings);
    vec_foreach (hitch, &process.hitches)
        advise(hitch, analysis);
    vec_foreach (slowdown, &process.slowdowns)
        advise(&slowdown->blame, analysis);
    lost_time_sum(&process, analysis->scope);
    rank(&process, analysis);
    vec_push(&analysis->report->processes, process);
}

/* With neither frames nor GPU work there is no path, and all that ran counts. */
static void add_plain_process(struct analysis *analysis, process_id id)
{
    const struct lookup *lookup = analysis->lookup;
    const sample_list *samples = &lookup->timeline->profile.samples;
    struct process_report process = {.process = id};

    vec_foreach (sample, samples) {
        struct cost cost = {.ns = sample->weight_ns,
                            .executor.thread = sample->thread,
                            .stack = sample->stack,
                            .cause = CAUSE_CPU};
        if (lookup_process_of(lookup, sample->thread) == process.process &&
            scope_overlaps(analysis->scope, sample->time_ns, sample->time_ns))
            costs_add(&process.path_costs, cost, 1);
    }
    rank(&process, analysis);
    vec_push(&analysis->report->processes, process);
}

/* The busiest, and then each that has ITT tasks. */
static void add_plain_processes(struct analysis *analysis)
{
    const struct timeline *timeline = analysis->timeline;
    size_t *counts = xcalloc(timeline->processes.count, sizeof(*counts));
    bool *has_tasks = xcalloc(timeline->processes.count, sizeof(*has_tasks));
    process_id busiest = 0;

    vec_foreach (sample, &timeline->profile.samples) {
        process_id id = lookup_process_of(analysis->lookup, sample->thread);
        if (scope_has_process(analysis->scope, timeline, id) && ++counts[id] > counts[busiest])
            busiest = id;
    }
    vec_foreach (task, &analysis->lookup->tasks)
        has_tasks[timeline->tracks.items[timeline->slices.items[task->slice].track].process] = true;
    if (busiest)
        add_plain_process(analysis, busiest);
    for (process_id id = 1; id < timeline->processes.count; id++) {
        if (has_tasks[id] && id != busiest && scope_has_process(analysis->scope, timeline, id))
            add_plain_process(analysis, id);
    }
    free(counts);
    free(has_tasks);
}

static size_t frame_count(const struct process_report *process)
{
    return process->series.count ? process->series.items->rows.count : 0;
}

static int compare_processes(const void *a, const void *b)
{
    const struct process_report *left = a, *right = b;

    if (frame_count(left) != frame_count(right))
        return COMPARE(frame_count(right), frame_count(left));
    return left->gpu.busy_ms != right->gpu.busy_ms ? COMPARE(right->gpu.busy_ms, left->gpu.busy_ms)
                                                   : COMPARE(left->process, right->process);
}

void analysis_init(struct analysis *analysis, const struct wait_graph *graph, struct scope scope,
                   struct report *report)
{
    report_init(report, graph->lookup.timeline);
    *analysis = (struct analysis){
        .timeline = graph->lookup.timeline,
        .graph = graph,
        .lookup = &graph->lookup,
        .scope = scope,
        .report = report,
        .functions = {.strings = &report->strings,
                      .stacks = &report->stacks,
                      .main_loops = &graph->main_loops},
    };
}

void analysis_finish(struct analysis *analysis)
{
    functions_finish(&analysis->functions);
    map_finish(&analysis->call_stacks);
}

void analysis_run(struct analysis *analysis)
{
    const struct timeline *timeline = analysis->timeline;
    bool *has_graphics = xcalloc(timeline->processes.count, sizeof(*has_graphics));
    struct overheads overheads = {0};
    struct blamer blamer;

    blamer_init(&blamer, analysis);
    vec_foreach (queue, &timeline->graphics.queues)
        has_graphics[queue->process] = true;
    vec_foreach (frame, &timeline->graphics.frames)
        has_graphics[timeline->tracks.items[timeline->slices.items[frame->slice].track].process] =
            true;
    for (process_id id = 1; id < timeline->processes.count; id++) {
        if ((has_graphics[id] || timeline->processes.items[id].last_watch.has_swapchain) &&
            scope_has_process(analysis->scope, timeline, id))
            add_process(analysis, &blamer, id, &overheads);
    }
    blamer_finish(&blamer);
    free(has_graphics);

    vec_sort(&analysis->report->processes, compare_processes);
    if (!analysis->report->processes.count)
        add_plain_processes(analysis);
    setup_find(analysis, &overheads);
    overheads_finish(&overheads);
    caveats_find(analysis);
    vec_foreach (process, &analysis->report->processes)
        headlines_find(process, analysis);
}

void analysis_explain_idle(struct analysis *analysis)
{
    vec_foreach (process, &analysis->report->processes) {
        if (process->series.count)
            gpu_use_explain_idle(&process->gpu, analysis, process->process);
    }
}
