#include "analysis/diff/compare.h"

#include <math.h>
#include <string.h>

#include "analysis/base/statistics.h"
#include "analysis/diff/cost_table.h"
#include "analysis/diff/main_change.h"
#include "analysis/frames/last_frame.h"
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

#define MOST_CHANCE 0.01
/* One hitch of a new culprit is a change if it is this long. */
#define PLAIN_HITCH_MS 30

/* So few slow frames, as at start-up, can never prove a change in frame time, but they would widen
 * its noise until none could be proved. */
#define MOST_OUTLIERS 4
/* Of the slowest frame that remains. */
#define OUTLIER_FACTOR 1.5

#define LEAST_FREEZE_MS ((double)LEAST_FREEZE_NS / NS_PER_MS)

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

/* The chance of `hits` or more in `tries`, each of which hits with the chance `each`. */
static double binomial_tail(size_t hits, size_t tries, double each)
{
    double n = (double)tries, chance = 0;

    for (size_t i = hits; i <= tries; i++) {
        double k = (double)i;
        chance += exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(each) +
                      (n - k) * log1p(-each));
    }
    return chance;
}

static bool froze_longer(const double ms[2], int side)
{
    return ms[side] >= LEAST_FREEZE_MS && ms[side] > 2 * ms[!side];
}

/* Work that is a hitch among short frames is none among long ones, though it is still there. */
static bool may_be_hidden(const struct comparison *comparison, const struct hitch_change *change,
                          int side)
{
    const struct metric_change *median = &comparison->metrics[METRIC_P50];

    if (median->trend != (side ? TREND_FASTER : TREND_SLOWER) ||
        change->extra_ms[side] > median->ms[!side] * (double)change->counts[side])
        return false;
    vec_foreach (cost, &comparison->costs) {
        const char *name = report_text(comparison->sides[cost->side].report, cost->item.name);
        if (!strcmp(name, change->culprit))
            return cost->ms[side] < 2 * cost->ms[!side];
    }
    return true;
}

static bool is_worse_in(const struct comparison *comparison, const struct hitch_change *change,
                        int side)
{
    size_t here = change->counts[side], there = change->counts[!side];
    double frames = side_frame_count(&comparison->sides[side]),
           other_frames = side_frame_count(&comparison->sides[!side]);
    double here_ms = change->extra_ms[side], there_ms = change->extra_ms[!side];

    if (change->cause == CAUSE_UNKNOWN && froze_longer(change->longest_ms, side))
        return true;
    /* The rest of the machine makes these, and in bursts. */
    if (change->cause == CAUSE_PREEMPTED || change->cause == CAUSE_UNKNOWN ||
        here_ms < PLAIN_HITCH_MS || here_ms / frames <= there_ms / other_frames ||
        may_be_hidden(comparison, change, side))
        return false;
    if (binomial_tail(here, here + there, frames / (frames + other_frames)) < MOST_CHANCE)
        return true;
    /* A much shorter run may just not have come to it. */
    if (!there)
        return here_ms >= PLAIN_HITCH_MS * (double)here && other_frames * (double)here > frames / 2;
    return here_ms / (double)here > 2 * there_ms / (double)there + PLAIN_HITCH_MS / 3.0;
}

static void add_group(struct comparison *comparison, const struct group *group, int side)
{
    struct hitch_change *change = NULL;

    vec_foreach (other, &comparison->hitches) {
        if (other->cause == group->worst->cause && !strcmp(other->culprit, group->worst->culprit))
            change = other;
    }
    if (!change) {
        vec_push(&comparison->hitches, (struct hitch_change){.cause = group->worst->cause,
                                                             .culprit = group->worst->culprit});
        change = vec_last(&comparison->hitches);
    }
    change->counts[side] = group->hitches.count;
    change->extra_ms[side] = group->extra_ms;
    change->longest_ms[side] = group->worst->ms;
    change->worst[side] = group->worst;
}

/* An address differs from build to build, and in a stripped one it stands for a name. */
static bool may_be_renamed(const struct hitch_change *gone, const struct hitch_change *new)
{
    return gone->counts[0] && !gone->counts[1] && new->counts[1] && !new->counts[0] &&
           gone->cause == new->cause &&
           (gone->worst[0]->unnamed.module || new->worst[1]->unnamed.module);
}

static double distance_ms(const struct hitch_change *gone, const struct hitch_change *new)
{
    return fabs(gone->extra_ms[0] - new->extra_ms[1]) +
           fabs(gone->longest_ms[0] - new->longest_ms[1]);
}

/* Joins the likest pair of hitches that only A has and that only B has. */
static bool join_likest(struct comparison *comparison)
{
    struct hitch_change *from = NULL, *to = NULL;

    vec_foreach (gone, &comparison->hitches) {
        vec_foreach (new, &comparison->hitches) {
            if (may_be_renamed(gone, new) &&
                (!from || distance_ms(gone, new) < distance_ms(from, to))) {
                from = gone;
                to = new;
            }
        }
    }
    if (!from)
        return false;
    to->counts[0] = from->counts[0];
    to->extra_ms[0] = from->extra_ms[0];
    to->longest_ms[0] = from->longest_ms[0];
    to->worst[0] = from->worst[0];
    *from = comparison->hitches.items[--comparison->hitches.count];
    return true;
}

static int compare_hitch_changes(const void *a, const void *b)
{
    const struct hitch_change *left = a, *right = b;

    if (!left->trend != !right->trend)
        return left->trend ? -1 : 1;
    return COMPARE(fabs(right->extra_ms[1] - right->extra_ms[0]),
                   fabs(left->extra_ms[1] - left->extra_ms[0]));
}

static void compare_hitches(struct comparison *comparison)
{
    double added_ms = 0;

    for (int side = 0; side < 2; side++) {
        vec_foreach (group, &comparison->sides[side].process->groups)
            add_group(comparison, group, side);
    }
    while (join_likest(comparison))
        continue;
    vec_foreach (change, &comparison->hitches) {
        change->trend = is_worse_in(comparison, change, 1)   ? TREND_SLOWER
                        : is_worse_in(comparison, change, 0) ? TREND_FASTER
                                                             : TREND_SAME;
        /* One hitch less may be luck. */
        if (change->trend != TREND_FASTER || change->counts[0] > 1)
            comparison->trend |= change->trend;
        if (change->trend == TREND_SLOWER)
            added_ms += hitch_change_added_ms(comparison, change, 1);
    }
    vec_sort(&comparison->hitches, compare_hitch_changes);
    comparison->regression_percent =
        fmax(comparison->regression_percent, 100 * added_ms / comparison->metrics->ms[0]);
}

/* A freeze is a frame that never ended, and counts as one of its length so far. */
static void compare_freezes(struct comparison *comparison)
{
    const double ms[] = {comparison->sides[0].process->freeze.ms,
                         comparison->sides[1].process->freeze.ms};

    comparison->freeze = froze_longer(ms, 1)   ? TREND_SLOWER
                         : froze_longer(ms, 0) ? TREND_FASTER
                                               : TREND_SAME;
    comparison->trend |= comparison->freeze;
    if (comparison->freeze == TREND_SLOWER)
        comparison->regression_percent =
            fmax(comparison->regression_percent, 100 * ms[1] / comparison->metrics->ms[0]);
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
    compare_hitches(comparison);
    compare_freezes(comparison);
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
