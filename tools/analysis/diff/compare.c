#include "analysis/diff/compare.h"

#include <math.h>
#include <string.h>

#include "analysis/base/statistics.h"
#include "analysis/diff/cost_table.h"
#include "analysis/diff/hitch_changes.h"
#include "analysis/diff/main_change.h"
#include "link/index/load.h"
#include "util/alloc.h"

/* Frames in a row are alike, so the noise is judged from whole stretches of a run. */
#define STRETCHES 10
/* Student's t for 99.9%, at 18 degrees of freedom. */
#define STANDARD_ERRORS 3.92
/* Two runs differ by more than either shows within itself. */
#define LEAST_NOISE_SHARE 0.05
#define LEAST_NOISE_MS 0.1

/* Of the way from a median to its quartile: the most that it drifts. */
#define DRIFT_FACTOR 2

/* Only some of the waiting for a CPU is seen: not that of a woken thread. */
#define DISTURBANCE_FACTOR 2

/* So few slow frames, as at start-up, can never prove a change in frame time, but they would widen
 * its noise until none could be proved. */
#define MOST_OUTLIERS 4
/* Of the slowest frame that remains. */
#define OUTLIER_FACTOR 1.5

bool comparison_accepts(const struct report *report)
{
    return report->processes.count && report->processes.items->series.count &&
           report->processes.items->series.items->measures[MEASURE_FRAME].p50 > 0;
}

static enum trend trend_of(double change, double noise)
{
    return change > noise ? TREND_SLOWER : change < -noise ? TREND_FASTER : TREND_SAME;
}

static const struct {
    const char *name;
    double quantile; /* 0 for the mean */
} metrics[METRIC_COUNT] = {
    [METRIC_MEAN] = {"mean", 0},
    [METRIC_P50] = {"p50", 0.5},
    [METRIC_P99] = {"p99", 0.99},
};

/* A slowdown that is surely the program's own, and that the other run lacks, is a change. */
static bool is_change(const struct slowdown *slowdown, const struct side *other)
{
    const struct hitch *blame = &slowdown->blame;

    vec_foreach (twin, &other->process->slowdowns) {
        if (!strcmp(twin->blame.culprit, blame->culprit))
            return false;
    }
    return blame->confidence >= SURE_CONFIDENCE && !blame->condition &&
           blame->cause != CAUSE_PREEMPTED;
}

static bool is_in_change(const struct frame_row *row, const struct side *side,
                         const struct side *other)
{
    vec_foreach (slowdown, &side->process->slowdowns) {
        if (row >= slowdown->first_row && row <= slowdown->last_row && is_change(slowdown, other))
            return true;
    }
    return false;
}

static bool counts_in(const struct frame_row *row, const struct side *side)
{
    return frame_is_in_play(row) && (double)row->ms[MEASURE_FRAME] <= side->outlier_ms;
}

/* The frame times in order. With `other`, without the slowdowns that it lacks. */
static number_list times_of(const struct side *side, const struct side *other)
{
    number_list times = {0};

    vec_foreach (row, &side->series->rows) {
        if (counts_in(row, side) && !(other && is_in_change(row, side, other)))
            vec_push(&times, (double)row->ms[MEASURE_FRAME]);
    }
    return times;
}

/* Sorts the times. */
static double measure(number_list *times, double quantile)
{
    numbers_sort(times);
    return quantile > 0 ? numbers_quantile(times, quantile) : numbers_top_mean(times, 1);
}

/* How far up (+1) or down (-1) a quantile could be by chance, since few frames decide it. */
static double reach_ms(const number_list *times, double quantile, int direction)
{
    double spread = STANDARD_ERRORS * sqrt(quantile * (1 - quantile) / (double)times->count);

    return fabs(numbers_quantile(times, fmin(fmax(quantile + direction * spread, 0), 1)) -
                numbers_quantile(times, quantile));
}

/* Of the metric over the whole run. */
static double variance_of(const struct side *side, const struct side *other, double quantile)
{
    number_list all = times_of(side, other);
    double sum = 0, squares = 0;

    if (all.count < COMPARISON_LEAST_FRAMES) {
        vec_finish(&all);
        all = times_of(side, NULL);
    }
    if (all.count < COMPARISON_LEAST_FRAMES) {
        vec_finish(&all);
        return (double)INFINITY;
    }
    for (size_t stretch = 0; stretch < STRETCHES; stretch++) {
        size_t first = stretch * all.count / STRETCHES, end = (stretch + 1) * all.count / STRETCHES;
        double value = measure(&(number_list){all.items + first, end - first, 0}, quantile);

        sum += value;
        squares += value * value;
    }
    vec_finish(&all);
    return fmax(squares - sum * sum / STRETCHES, 0) / (STRETCHES * (STRETCHES - 1));
}

/* From the median to the quartile above (+1) or below (-1), of frames that are no hitch. */
static double quartile_reach_ms(const struct side *side, const struct side *other, int direction)
{
    number_list times = {0};

    vec_foreach (row, &side->series->rows) {
        if (frame_is_in_play(row) && !row->slow && !is_in_change(row, side, other))
            vec_push(&times, (double)row->ms[MEASURE_FRAME]);
    }
    numbers_sort(&times);

    double ms =
        fabs(numbers_quantile(&times, 0.5 + direction * 0.25) - numbers_quantile(&times, 0.5));
    vec_finish(&times);
    return ms;
}

/* How far the runs' own ups and downs could move the metric, in the direction that it went. */
static double drift_ms(const struct side *sides, enum metric index, int direction)
{
    double quantile = metrics[index].quantile;
    double ms = STANDARD_ERRORS * sqrt(variance_of(&sides[0], &sides[1], quantile) +
                                       variance_of(&sides[1], &sides[0], quantile));

    if (index != METRIC_P50 || isinf(ms))
        return ms;
    /* A burst moves the median of its stretch by any amount, but hardly that of the run. Runs
     * whose middle halves lie well apart differ, however slow the rest is. */
    return fmin(ms, DRIFT_FACTOR * (quartile_reach_ms(&sides[0], &sides[1], direction) +
                                    quartile_reach_ms(&sides[1], &sides[0], -direction)));
}

static bool is_rivals_fault(const struct hitch *blame)
{
    return blame->cause == CAUSE_PREEMPTED && blame->condition;
}

/* How much of the metric comes from the hitches and slowdowns that the machine made. */
static double rivalled_ms(const struct side *side, double quantile, double metric_ms)
{
    const row_list *rows = &side->series->all;
    bool *is_rivalled = xcalloc(rows->count, sizeof(*is_rivalled));
    number_list times = {0};

    vec_foreach (hitch, &side->process->hitches) {
        if (hitch->series == side->series && is_rivals_fault(hitch))
            is_rivalled[hitch->row - rows->items] = true;
    }
    vec_foreach (slowdown, &side->process->slowdowns) {
        for (const struct frame_row *row = slowdown->first_row;
             is_rivals_fault(&slowdown->blame) && row <= slowdown->last_row; row++)
            is_rivalled[row - rows->items] = true;
    }
    vec_foreach (row, &side->series->rows) {
        if (counts_in(row, side) && !is_rivalled[row - rows->items])
            vec_push(&times, (double)row->ms[MEASURE_FRAME]);
    }

    double ms = times.count ? fmax(metric_ms - measure(&times, quantile), 0) : 0;
    vec_finish(&times);
    free(is_rivalled);
    return ms;
}

static void compare_metric(struct comparison *comparison, enum metric index)
{
    struct metric_change *metric = &comparison->metrics[index];
    double quantile = metrics[index].quantile;
    number_list times[2] = {0};

    for (int side = 0; side < 2; side++) {
        times[side] = times_of(&comparison->sides[side], NULL);
        metric->ms[side] = measure(&times[side], quantile);
    }

    int direction = metric->ms[1] > metric->ms[0] ? 1 : -1;
    double chance_ms =
        reach_ms(&times[0], quantile, direction) + reach_ms(&times[1], quantile, -direction);
    vec_finish(&times[0]);
    vec_finish(&times[1]);
    chance_ms = fmax(chance_ms, DISTURBANCE_FACTOR * comparison->disturbed_ms * metric->ms[0] /
                                    comparison->metrics->ms[0]);
    chance_ms +=
        rivalled_ms(&comparison->sides[direction > 0], quantile, metric->ms[direction > 0]);
    metric->name = metrics[index].name;
    metric->noise_ms = fmax(fmax(drift_ms(comparison->sides, index, direction), chance_ms),
                            fmax(LEAST_NOISE_SHARE * metric->ms[0], LEAST_NOISE_MS));
    metric->trend = trend_of(metric->ms[1] - metric->ms[0], metric->noise_ms);
    comparison->trend |= metric->trend;
    if (metric->trend == TREND_SLOWER)
        comparison->regression_percent =
            fmax(comparison->regression_percent, metric_percent(metric));
}

/* A window system that is starved makes presenting slow. */
static double disturbed_ms(const struct side *sides, struct analysis *const *analyses,
                           bool is_foreign)
{
    double ms[2] = {0};

    for (int i = 0; i < 2; i++) {
        const struct analysis *analysis = analyses[i];
        const struct series *series = sides[i].series;
        const double *shares = sides[i].process->verdict.shares;
        number_list times = times_of(&sides[i], NULL);

        is_foreign |= load_foreign_share(&analysis->graph->runs, &analysis->timeline->schedule,
                                         series->rows.items->end_ns,
                                         vec_last(&series->rows)->end_ns) > BUSY_LOAD;
        ms[i] = (shares[CAUSE_PREEMPTED] + shares[CAUSE_PRESENT]) * measure(&times, 0);
        vec_finish(&times);
    }
    return is_foreign ? fabs(ms[1] - ms[0]) : 0;
}

static struct side side_of(const struct report *report)
{
    struct side side = {report, report->processes.items, report->processes.items->series.items,
                        .outlier_ms = (double)INFINITY};
    number_list times = times_of(&side, NULL);

    numbers_sort(&times);
    if (times.count > COMPARISON_LEAST_FRAMES)
        side.outlier_ms = OUTLIER_FACTOR * times.items[times.count - 1 - MOST_OUTLIERS];
    vec_foreach (ms, &times)
        side.outlier_count += *ms > side.outlier_ms;
    vec_finish(&times);
    return side;
}

/* `is_foreign` if other programs are known to have had the CPUs. */
static void judge(struct comparison *comparison, struct analysis *const *analyses, bool is_foreign)
{
    *comparison =
        (struct comparison){.sides = {side_of(analyses[0]->report), side_of(analyses[1]->report)}};
    comparison->disturbed_ms = disturbed_ms(comparison->sides, analyses, is_foreign);
    for (enum metric i = 0; i < METRIC_COUNT; i++)
        compare_metric(comparison, i);
    cost_table_fill(&comparison->costs, comparison->sides, analyses);
    hitch_changes_find(comparison);
    comparison->culprit = main_change_find(comparison, analyses);
}

void comparison_init(struct comparison *comparison, struct analysis *a, struct analysis *b)
{
    struct analysis *const analyses[] = {a, b};

    judge(comparison, analyses, false);
    /* One rival can hold the frames up without keeping all the CPUs busy. */
    if (comparison->culprit.kind == CHANGE_IN_FRAMES && comparison->disturbed_ms == 0 &&
        comparison->culprit.blame.condition == CONDITION_CPU_RIVAL) {
        comparison_finish(comparison);
        judge(comparison, analyses, true);
    }
}
