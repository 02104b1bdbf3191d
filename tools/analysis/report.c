#include "analysis/report.h"

#include "analysis/frame_split.h"
#include "analysis/lacks.h"
#include "util/alloc.h"
#include "util/progress.h"
#include "util/time.h"

static void walk_frames(struct process_report *process, struct walker *walker,
                        struct series *series)
{
    const struct schedule *schedule = &walker->lookup.timeline->schedule;
    bool is_main = series == process->series.items;
    /* After `record -p`, the frames from before it tell less, and have no vote. */
    bool has_sampled =
        schedule_covers(schedule, vec_last(&series->rows)->frame->thread,
                        series->rows.items->begin_ns, vec_last(&series->rows)->end_ns);
    struct ballot ballot = {0};
    struct path path = {0};

    vec_foreach (row, &series->rows) {
        struct path_sums sums = {0};
        if (!frame_has_path(row))
            continue;

        series_path(&path, walker, series, row, MEASURE_FRAME);
        path_foreach (step, sign, &path)
            path_sums_add(&sums, step, sign);
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            row->cause_ms[cause] = (float)(sums.cause_ns[cause] / NS_PER_MS);
        if (has_sampled &&
            !schedule_covers(schedule, row->frame->thread, row->begin_ns, row->end_ns))
            continue;
        if (frame_is_ordinary(row))
            ballot_add(&ballot, &sums, series->is_paced);
        if (frame_is_ordinary(row) || is_main)
            costs_add_path(frame_is_ordinary(row) ? &ballot.costs : &process->path_costs, walker,
                           &path, 1);
    }
    frame_split_add(series, &walker->lookup, &process->gpu, &ballot.costs);
    for (size_t i = 0; is_main && i < ballot.costs.items.count; i++)
        costs_add(&process->path_costs, ballot.costs.items.items[i], 1);

    struct verdict verdict = ballot_finish(&ballot, walker);
    if (is_main)
        process->verdict = verdict;
    path_finish(&path);
}

/* With no frames, the path is that of the last batch, back to the first. */
static void walk_run(struct process_report *process, struct walker *walker)
{
    const struct lookup *lookup = &walker->lookup;
    const struct busy_span *first = NULL, *last = NULL;
    struct path_sums sums = {0};
    struct ballot ballot = {0};

    vec_foreach (span, &process->gpu.spans) {
        if (lookup_is_inside(lookup, span->begin_ns, span->end_ns)) {
            first = first ? first : span;
            last = span;
        }
    }
    if (!last)
        return;

    struct point at = {.time_ns = MIN(last->end_ns, lookup->scope.window.end_ns),
                       .batch = last->last};
    for (int64_t begin_ns = MAX(first->begin_ns, lookup->scope.window.begin_ns);
         at.time_ns > begin_ns;) {
        struct step step = walk_back(walker, &at, begin_ns);
        if (lookup_has_omission(lookup, process->process, step.begin_ns, step.end_ns))
            continue;
        path_sums_add(&sums, &step, 1);
        costs_add_step(&ballot.costs, walker, &step, 1);
    }
    /* A program that sleeps, and presents nothing, has no rate to hold. */
    sums.timer_ns = 0;
    ballot_add(&ballot, &sums, false);
    vec_foreach (cost, &ballot.costs.items)
        costs_add(&process->path_costs, *cost, 1);
    process->verdict = ballot_finish(&ballot, walker);
}

static void rank(struct process_report *process, struct walker *walker)
{
    ranking_of_costs(&process->path, walker, &process->path_costs);
    ranking_of_pipelines(&process->pipelines, &walker->lookup, process->process);
    ranking_of_labels(&process->labels, &walker->lookup, process->process);
    ranking_of_waits(&process->waits, &walker->lookup, process->process);
}

static void process_report_finish(struct process_report *process)
{
    series_list_finish(&process->series);
    vec_finish(&process->hitches);
    groups_finish(&process->groups);
    gpu_use_finish(&process->gpu);
    costs_finish(&process->path_costs);
    ranking_finish(&process->freeze.costs);
    ranking_finish(&process->path);
    ranking_finish(&process->pipelines);
    ranking_finish(&process->labels);
    ranking_finish(&process->waits);
}

bool process_report_has_graphics(const struct process_report *process)
{
    return process->series.count || process->gpu.queues.count || process->freeze.ms > 0;
}

static void add_process(struct report *report, struct blamer *blamer, process_id id)
{
    struct walker *walker = &report->walker;
    struct process_report process = {.process = id};

    series_list_build(&process.series, &walker->lookup, id);
    gpu_use_init(&process.gpu, walker, id);
    freeze_find(&process.freeze, walker, id);
    if (!process_report_has_graphics(&process)) {
        process_report_finish(&process);
        return;
    }

    vec_foreach (series, &process.series)
        walk_frames(&process, walker, series);
    if (!process.series.count)
        walk_run(&process, walker);
    hitches_find(&process.hitches, blamer, &process.series);
    groups_build(&process.groups, &process.hitches, &walker->lookup.timeline->strings);
    rank(&process, walker);
    vec_push(&report->processes, process);
}

/* With neither frames nor GPU work there is no path, and all that ran counts. */
static void add_busiest_process(struct report *report)
{
    const struct lookup *lookup = &report->walker.lookup;
    const sample_list *samples = &lookup->timeline->profile.samples;
    size_t *counts = xcalloc(lookup->timeline->processes.count, sizeof(*counts));
    struct process_report process = {0};

    vec_foreach (sample, samples) {
        process_id id = lookup_process_of(lookup, sample->thread);
        if (lookup_covers(lookup, id) && ++counts[id] > counts[process.process])
            process.process = id;
    }
    free(counts);
    if (!process.process)
        return;

    vec_foreach (sample, samples) {
        struct cost cost = {
            sample->weight_ns, 0, {.thread = sample->thread}, sample->stack, CAUSE_CPU};
        if (lookup_process_of(lookup, sample->thread) == process.process &&
            lookup_is_inside(lookup, sample->time_ns, sample->time_ns))
            costs_add(&process.path_costs, cost, 1);
    }
    rank(&process, &report->walker);
    vec_push(&report->processes, process);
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

void report_init(struct report *report, struct timeline *timeline, struct scope scope)
{
    bool *has_graphics = xcalloc(timeline->processes.count, sizeof(*has_graphics));
    struct blamer blamer;

    progress_step(0, "explaining the frames");
    *report = (struct report){0};
    walker_init(&report->walker, timeline, scope);
    blamer_init(&blamer, &report->walker);
    vec_foreach (queue, &timeline->graphics.queues)
        has_graphics[queue->process] = true;
    vec_foreach (frame, &timeline->graphics.frames)
        has_graphics[timeline->tracks.items[timeline->slices.items[frame->slice].track].process] =
            true;
    for (process_id id = 1; id < timeline->processes.count; id++) {
        if ((has_graphics[id] || timeline->processes.items[id].last_watch.has_swapchain) &&
            lookup_covers(&report->walker.lookup, id))
            add_process(report, &blamer, id);
    }
    blamer_finish(&blamer);
    free(has_graphics);

    if (!report->processes.count)
        add_busiest_process(report);
    vec_sort(&report->processes, compare_processes);
    lacks_find(report);
    progress_end();
}

void report_finish(struct report *report)
{
    vec_foreach (process, &report->processes)
        process_report_finish(process);
    vec_finish(&report->processes);
    vec_finish(&report->lacks);
    walker_finish(&report->walker);
}

struct found_frame report_frame(const struct process_report *process, const struct series *series,
                                const struct frame_row *row)
{
    const hitch_list *hitches = &process->hitches;
    struct found_frame frame = {process, series, row, NULL};
    size_t at;

    vec_partition(at, hitches, hitch, hitch->row->begin_ns < row->begin_ns);
    for (; at < hitches->count && hitches->items[at].row->begin_ns == row->begin_ns; at++) {
        if (hitches->items[at].row == row)
            frame.hitch = &hitches->items[at];
    }
    return frame;
}

static bool is_slower_hitch(struct found_frame frame, struct found_frame other)
{
    return frame.hitch && (!other.hitch || frame.hitch->ms > other.hitch->ms);
}

struct found_frame report_find_frame(const struct report *report, uint64_t number)
{
    struct found_frame found = {0};

    for (size_t i = 0; i < report->processes.count && !found.row; i++) {
        vec_foreach (series, &report->processes.items[i].series) {
            vec_foreach (row, &series->rows) {
                if (row->frame->number != number)
                    continue;

                struct found_frame frame = report_frame(&report->processes.items[i], series, row);
                if (!found.row || is_slower_hitch(frame, found))
                    found = frame;
            }
        }
    }
    return found;
}
