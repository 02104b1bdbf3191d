#include "analysis/attribution/blame.h"

#include "analysis/attribution/attribution.h"
#include "analysis/attribution/hitch_context.h"
#include "analysis/critical_path/segments.h"
#include "common/hitch_rule.h"
#include "link/index/load.h"
#include "util/alloc.h"
#include "util/time.h"

#define NEIGHBOURS 16
#define NEIGHBOUR_REACH 100
/* With frames in flight, the work that made one slow overlaps this many around it. */
#define SPILL_FRAMES 2
/* Of the extra time. A smaller cost is not looked into. */
#define MIN_CONTRIBUTION_SHARE 0.03
#define LOAD_REACH_NS (50 * NS_PER_MS)

void blamer_init(struct blamer *blamer, struct analysis *analysis)
{
    blamer->analysis = analysis;
    call_counts_init(&blamer->calls, &analysis->timeline->profile);
}

void blamer_finish(struct blamer *blamer)
{
    call_counts_finish(&blamer->calls);
}

static bool is_calm(const struct series *series, size_t index, size_t margin)
{
    if (index >= series->all.count || !frame_has_path(&series->all.items[index]))
        return false;
    for (size_t i = index - MIN(index, margin); i < MIN(index + margin + 1, series->all.count);
         i++) {
        if (series->all.items[i].slow)
            return false;
    }
    return true;
}

static void find_neighbours(struct attribution *attribution, size_t margin)
{
    const struct series *series = attribution->hitch->series;
    size_t index = (size_t)(attribution->hitch->row - series->all.items);

    attribution->neighbours.count = 0;
    for (size_t distance = 1;
         distance <= NEIGHBOUR_REACH && attribution->neighbours.count < NEIGHBOURS; distance++) {
        if (distance <= index && is_calm(series, index - distance, margin))
            vec_push(&attribution->neighbours, &series->all.items[index - distance]);
        if (is_calm(series, index + distance, margin))
            vec_push(&attribution->neighbours, &series->all.items[index + distance]);
    }
}

static void measure_paths(struct attribution *attribution)
{
    const struct hitch *hitch = attribution->hitch;

    find_neighbours(attribution, SPILL_FRAMES);
    if (attribution->neighbours.count < NEIGHBOURS / 2)
        find_neighbours(attribution, 0);
    vec_foreach (row, &attribution->neighbours) {
        series_path(&attribution->path, attribution->analysis, hitch->series, *row, hitch->measure);
        costs_add_path(&attribution->usual_path, attribution->analysis, &attribution->path,
                       1.0 / (double)attribution->neighbours.count);
    }
    series_path(&attribution->path, attribution->analysis, hitch->series, hitch->row,
                hitch->measure);
    costs_add_path(&attribution->own, attribution->analysis, &attribution->path, 1);
    costs_sum_executors(&attribution->own_executors, &attribution->own);
}

static bool is_of(const struct cost *cost, const struct cost *sum)
{
    return cost->cause == sum->cause && executor_equals(cost->executor, sum->executor);
}

/* Work that every frame does is usually hidden behind other work, and a hitch lays it bare. It is
 * no less usual for that, so `all_work` takes all of it as the baseline, not just that on the path.
 */
static void find_usual(const struct attribution *attribution, const struct cost *sum, bool all_work,
                       struct costs *usual)
{
    const struct schedule *schedule = &attribution->analysis->timeline->schedule;
    const struct frame_row *own = attribution->hitch->row;

    all_work &= sum->cause == CAUSE_GPU ||
                (sum->cause == CAUSE_CPU &&
                 schedule_covers(schedule, sum->executor.thread, own->begin_ns, own->end_ns));

    vec_foreach (cost, &attribution->usual_path.items) {
        if (!all_work || !is_of(cost, sum))
            costs_add(usual, *cost, 1);
    }
    for (size_t i = 0; all_work && i < attribution->neighbours.count; i++) {
        const struct frame_row *row = attribution->neighbours.items[i];
        costs_add_work(usual, attribution->analysis, sum->executor, row->begin_ns, row->end_ns,
                       1.0 / (double)attribution->neighbours.count);
    }
}

static struct contribution examine(struct attribution *attribution, const struct cost *sum,
                                   bool all_work)
{
    struct contribution contribution = {sum->cause, sum->executor,
                                        .inferred = sum->inferred_ns > sum->ns / 2};
    struct costs usual = {0}, extra = {0};
    double unsampled_ns = 0;

    find_usual(attribution, sum, all_work, &usual);
    vec_foreach (cost, &attribution->own.items) {
        if (is_of(cost, sum))
            costs_add(&extra, *cost, 1);
    }
    vec_foreach (cost, &usual.items) {
        if (is_of(cost, sum))
            costs_add(&extra, *cost, -1);
    }
    vec_foreach (cost, &extra.items) {
        contribution.ns += cost->ns;
        unsampled_ns += cost->stack ? 0 : cost->ns;
    }
    contribution.culprit =
        culprit_find(&attribution->analysis->functions, &attribution->blamer->calls,
                     (struct culprit_question){&extra, &usual, sum->cause, sum->executor});
    /* New work can replace the usual, which the sum would hide. */
    if (contribution.culprit.is_unusual && (sum->cause == CAUSE_CPU || sum->cause == CAUSE_GPU))
        contribution.ns = MAX(contribution.ns, MIN(contribution.culprit.ns, sum->ns));

    correct_contribution(attribution, &contribution, unsampled_ns);
    costs_finish(&usual);
    costs_finish(&extra);
    return contribution;
}

/* Returns the time that they explain. */
static double find_contributions(struct attribution *attribution, bool all_work)
{
    double total_ns = 0;

    attribution->contributions.count = 0;
    vec_foreach (sum, &attribution->own_executors.items) {
        if (sum->ns < MIN_CONTRIBUTION_SHARE * attribution->extra_ns)
            break;

        struct contribution contribution = examine(attribution, sum, all_work);
        if (contribution.ns >= MIN_CONTRIBUTION_SHARE * attribution->extra_ns) {
            vec_push(&attribution->contributions, contribution);
            total_ns += contribution.ns;
        }
    }
    correct_contributions(attribution);
    return total_ns;
}

/* On a busy machine, more work brings more waiting for a CPU with it. The work is then the cause.
 */
static enum cause main_cause(const double *shares, double least_work_share)
{
    enum cause largest = CAUSE_UNKNOWN, other = CAUSE_UNKNOWN;

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (shares[cause] > shares[largest])
            largest = cause;
        if (cause != CAUSE_PREEMPTED && shares[cause] > shares[other])
            other = cause;
    }
    bool is_work =
        other == CAUSE_CPU || other == CAUSE_COMPILE || other == CAUSE_IO || other == CAUSE_UNKNOWN;
    return largest == CAUSE_PREEMPTED && is_work && shares[other] >= least_work_share ? other
                                                                                      : largest;
}

static void conclude(struct attribution *attribution, double total_ns)
{
    struct hitch *hitch = attribution->hitch;
    const struct contribution *chief = NULL;

    vec_foreach (contribution, &attribution->contributions)
        hitch->shares[contribution->cause] += contribution->ns / total_ns;
    /* Where the rivals are other programs, new work that would be a hitch by itself is enough. */
    double own_hitch_share = MAX(HITCH_MIN_EXTRA_MS * NS_PER_MS / total_ns, 0.1);
    hitch->cause =
        main_cause(hitch->shares, attribution->is_machine_busy ? MIN(own_hitch_share, 0.3) : 0.3);
    vec_foreach (contribution, &attribution->contributions) {
        if (contribution->cause == hitch->cause && (!chief || contribution->ns > chief->ns))
            chief = contribution;
    }
    if (!chief) {
        hitch->shares[CAUSE_UNKNOWN] = 1;
        hitch->note = "no part of its path stands out";
        return;
    }

    bool is_named = chief->culprit.stack && chief->cause != CAUSE_PREEMPTED;
    hitch->executor = chief->executor;
    hitch->stack = chief->culprit.hottest;
    hitch->inferred = chief->inferred;
    hitch->note = chief->note;
    hitch->culprit_ms = MIN((is_named ? chief->culprit.ns : chief->ns) / NS_PER_MS, hitch->ms);
    if (is_named)
        hitch->culprit = report_function(attribution->analysis->report, chief->culprit.stack);
    else if (chief->cause == CAUSE_PREEMPTED)
        hitch->culprit = "no free CPU";
}

struct hitch blame_frame(struct blamer *blamer, const struct series *series,
                         const struct frame_row *row, enum measure measure)
{
    struct hitch hitch = {
        .series = series,
        .row = row,
        .measure = measure,
        .ms = (double)row->ms[measure],
        .usual_ms = (double)row->usual_ms[measure],
        .culprit = "unknown",
    };
    struct attribution attribution = {
        .blamer = blamer,
        .analysis = blamer->analysis,
        .hitch = &hitch,
        .extra_ns = (hitch.ms - hitch.usual_ms) * NS_PER_MS,
    };

    if (row->is_left_out) {
        hitch.cause = CAUSE_UNKNOWN;
        hitch.shares[CAUSE_UNKNOWN] = 1;
        hitch.note = blamer->analysis->timeline->is_excerpt
                         ? "its events were not read; --frames with its number reads them"
                         : "its events were not kept";
        return hitch;
    }
    attribution.is_machine_busy =
        load_is_foreign(&blamer->analysis->graph->runs, &blamer->analysis->timeline->schedule,
                        row->begin_ns - LOAD_REACH_NS, row->end_ns + LOAD_REACH_NS);
    measure_paths(&attribution);
    double total_ns = find_contributions(&attribution, true);
    if (total_ns < 0.4 * attribution.extra_ns)
        total_ns = find_contributions(&attribution, false);
    /* What the program did not delay on its way to the display, the display did. */
    if (measure != MEASURE_FRAME && total_ns < attribution.extra_ns) {
        vec_push(&attribution.contributions,
                 (struct contribution){CAUSE_PRESENT, .ns = attribution.extra_ns - total_ns});
        total_ns = attribution.extra_ns;
    }
    conclude(&attribution, total_ns);
    hitch_context_add(&hitch, blamer->analysis, &attribution.path);
    segments_of_frame(&hitch.path, blamer->analysis, series, row, measure);

    vec_finish(&attribution.neighbours);
    vec_finish(&attribution.contributions);
    path_finish(&attribution.path);
    costs_finish(&attribution.own);
    costs_finish(&attribution.own_executors);
    costs_finish(&attribution.usual_path);
    return hitch;
}
