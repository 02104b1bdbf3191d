#include "analysis/summary/headlines.h"

#include <math.h>
#include <string.h>

#include "analysis/summary/advice.h"
#include "analysis/summary/caveats.h"
#include "analysis/summary/lost_time.h"

/* Where the display's is not known. */
#define USUAL_REFRESH_MS (1000.0 / 60)
/* Blips are the smaller matter if they add up to less than this much of the steady limit. */
#define BLIP_SHARE 0.05

static double refresh_ms_of(const struct process_report *process)
{
    double ms = process->series.items->display.refresh_ms;

    return isnan(ms) ? USUAL_REFRESH_MS : ms;
}

/* Adds a frame that stayed for `ms`, of which `extra_ms` are the finding's fault. Until the
 * findings are ranked, their impact is a sum over time. */
static void add_frame(struct finding *finding, double ms, double extra_ms)
{
    if (extra_ms > 0) {
        finding->impact_ms += ms * extra_ms / 2;
        finding->lost_ms += extra_ms;
    }
}

/* Keeps the rows that are longest in that measure. */
static void add_row(struct finding *finding, const struct frame_row *row, enum measure measure)
{
    size_t at = finding->rows.count;

    /* Slowdowns can overlap. */
    vec_foreach (kept, &finding->rows) {
        if (*kept == row)
            return;
    }
    vec_push(&finding->rows, row);
    for (; at && finding->rows.items[at - 1]->ms[measure] < row->ms[measure]; at--)
        finding->rows.items[at] = finding->rows.items[at - 1];
    finding->rows.items[at] = row;
    finding->rows.count = MIN(finding->rows.count, MOST_FINDING_FRAMES);
}

static void add_freeze(struct process_report *process)
{
    struct finding finding = {FINDING_FREEZE, .count = 1, .blame = process->freeze.blame};

    finding.blame.advice = advice_for_freeze(&process->freeze);
    add_frame(&finding, process->freeze.ms, process->freeze.ms);
    vec_push(&process->findings, finding);
}

static int compare_hitches(const void *a, const void *b)
{
    const struct hitch *left = *(const struct hitch *const *)a;
    const struct hitch *right = *(const struct hitch *const *)b;

    return hitch_extra_ms(left) != hitch_extra_ms(right)
               ? COMPARE(hitch_extra_ms(right), hitch_extra_ms(left))
               : COMPARE(left, right);
}

static void add_hitches(struct process_report *process, const struct group *group)
{
    struct finding finding = {FINDING_HITCHES, .count = group->hitches.count,
                              .blame = *group->worst, .group = group};
    VEC(const struct hitch *) hitches = {0};

    vec_foreach (each, &group->hitches) {
        const struct hitch *hitch = *each;
        /* A frame that only arrives late is that much older for as long as any frame stays. */
        double ms = hitch->measure == MEASURE_LATENCY ? 2 * (double)hitch->row->ms[MEASURE_FRAME]
                                                      : hitch->ms;

        add_frame(&finding, ms, hitch_extra_ms(hitch));
        vec_push(&hitches, hitch);
    }
    vec_sort(&hitches, compare_hitches);
    for (size_t i = 0; i < MIN(hitches.count, MOST_FINDING_FRAMES); i++)
        vec_push(&finding.rows, hitches.items[i]->row);
    vec_finish(&hitches);
    vec_push(&process->findings, finding);
}

static struct finding *finding_of_slowdown(struct process_report *process,
                                           const struct slowdown *slowdown)
{
    vec_foreach (finding, &process->findings) {
        if (finding->slowdown && finding->blame.cause == slowdown->blame.cause &&
            !strcmp(finding->blame.culprit, slowdown->blame.culprit))
            return finding;
    }
    vec_push(&process->findings, (struct finding){.kind = FINDING_SLOWDOWN});
    return vec_last(&process->findings);
}

static void add_slowdown(struct process_report *process, const struct slowdown *slowdown,
                         struct scope scope)
{
    struct finding *finding = finding_of_slowdown(process, slowdown);

    if (!finding->count++ || slowdown_rank(&process->slowdowns, slowdown) <
                                 slowdown_rank(&process->slowdowns, finding->slowdown)) {
        finding->slowdown = slowdown;
        finding->blame = slowdown->blame;
    }
    for (const struct frame_row *row = slowdown->first_row; row <= slowdown->last_row; row++) {
        if (!scope_overlaps(scope, row->begin_ns, row->end_ns))
            continue;
        add_frame(finding, (double)row->usual_ms[MEASURE_FRAME], lost_time_in_frame(slowdown, row));
        if (frame_is_ordinary(row))
            add_row(finding, row, MEASURE_FRAME);
    }
}

/* Hitches are findings of their own, and are left out. */
static void add_unevenness(struct process_report *process, enum finding_kind kind,
                           struct hitch blame)
{
    struct finding finding = {kind, .blame = blame};
    enum measure measure = blame.measure;

    vec_foreach (row, &process->series.items->rows) {
        double ms = (double)row->ms[measure];
        if (row->slow || !frame_is_in_play(row) || !frame_is_off_beat(row, measure))
            continue;

        finding.count++;
        add_frame(&finding, ms, ms - blame.usual_ms);
        add_row(&finding, row, measure);
    }
    /* The short frames make up for the long ones. */
    finding.lost_ms = 0;
    if (finding.impact_ms > 0)
        vec_push(&process->findings, finding);
    else
        vec_finish(&finding.rows);
}

static void add_uneven_frames(struct process_report *process, struct analysis *analysis)
{
    const struct series *series = process->series.items;
    struct hitch blame = {series, .cause = CAUSE_UNKNOWN, .culprit = "unknown"};

    if (series->is_uneven) {
        blame.usual_ms = series->measures[MEASURE_FRAME].mean;
        add_unevenness(process, FINDING_UNEVEN, blame);
    } else if (series->display.is_uneven) {
        blame.measure = MEASURE_DISPLAY;
        blame.usual_ms = series->measures[MEASURE_DISPLAY].mean;
        blame.cause = CAUSE_PRESENT;
        blame.owner = series->display.is_rate_unfit ? OWNER_GAME : OWNER_COMPOSITOR;
        blame.confidence = series->display.is_rate_unfit ? SURE_CONFIDENCE : LIKELY_CONFIDENCE;
        blame.advice = advice_for_hitch(analysis, &blame);
        add_unevenness(process, FINDING_DISPLAY, blame);
    }
}

/* Each ordinary frame is `extra_ms` longer than it need be, but none can be under `least_ms`. */
static void add_steady_cost(struct finding *finding, const struct process_report *process,
                            double extra_ms, double least_ms)
{
    if (!process->series.count)
        return;
    vec_foreach (row, &process->series.items->rows) {
        double ms = (double)row->ms[MEASURE_FRAME];
        if (row->slow || !frame_is_in_play(row))
            continue;

        finding->count++;
        add_frame(finding, ms, fmin(extra_ms, ms - least_ms));
    }
}

/* It counts as far as it keeps the frames from the display's rate. What a slowdown added is that
 * slowdown's. */
static void add_limit_cost(struct finding *finding, const struct process_report *process)
{
    double refresh_ms = refresh_ms_of(process);
    double level_ms = (double)INFINITY;

    vec_foreach (slowdown, &process->slowdowns)
        level_ms = fmin(level_ms, slowdown->blame.usual_ms);
    add_steady_cost(finding, process, level_ms - refresh_ms, refresh_ms);
}

static void add_setup(struct process_report *process, const struct setup_fault *fault)
{
    struct finding finding = {
        FINDING_SETUP,
        .blame = {.cause = CAUSE_UNKNOWN,
                  .culprit = fault->id,
                  .owner = fault->owner,
                  .confidence = 1,
                  .advice = fault->advice},
        .fault = fault,
    };

    /* A paced frame only has less to spare. */
    if (fault->frame_ms > 0 && !process->verdict.pacer)
        add_steady_cost(&finding, process, fault->frame_ms, 0);
    else if (fault->slows_gpu && process->limit.cause == CAUSE_GPU)
        add_limit_cost(&finding, process);
    vec_push(&process->findings, finding);
}

static void add_limit(struct process_report *process)
{
    struct finding finding = {FINDING_LIMIT, .blame = process->limit};

    add_limit_cost(&finding, process);
    /* Frames that outrun the display need no mending. */
    if (finding.impact_ms <= 0)
        finding.blame.advice = NULL;
    vec_push(&process->findings, finding);
}

static int compare_findings(const void *a, const void *b)
{
    const struct finding *left = a, *right = b;

    if (left->impact_ms != right->impact_ms)
        return COMPARE(right->impact_ms, left->impact_ms);
    if (left->kind != right->kind)
        return COMPARE(left->kind, right->kind);
    return strcmp(left->blame.culprit, right->blame.culprit);
}

static bool is_few_blips(const struct process_report *process, const struct finding *finding,
                         const struct finding *limit)
{
    return finding->kind == FINDING_HITCHES &&
           hitch_extra_ms(&finding->blame) < refresh_ms_of(process) / 2 &&
           finding->lost_ms < BLIP_SHARE * limit->blame.culprit_ms * (double)limit->count;
}

/* A limit within the display's rate has no impact. But a player sees no more of a few blips that
 * are well under a refresh, and it costs far more. */
static void raise_limit(struct process_report *process)
{
    struct finding *findings = process->findings.items;
    size_t from = 0;

    while (from < process->findings.count && findings[from].kind != FINDING_LIMIT)
        from++;
    if (from == process->findings.count)
        return;

    struct finding limit = findings[from];
    size_t to = from;
    for (size_t i = from; i--;) {
        if (is_few_blips(process, &findings[i], &limit))
            to = i;
        else if (finding_is_ranked(&findings[i]))
            break;
    }
    memmove(&findings[to + 1], &findings[to], (from - to) * sizeof(limit));
    findings[to] = limit;
}

static double play_ms(const struct process_report *process)
{
    const struct distribution *times =
        process->series.count ? &process->series.items->measures[MEASURE_FRAME] : NULL;

    return process->freeze.ms + (times && times->count ? times->mean * (double)times->count : 0);
}

void headlines_find(struct process_report *process, struct analysis *analysis)
{
    const struct report *report = analysis->report;

    if (process->freeze.ms > 0)
        add_freeze(process);
    vec_foreach (group, &process->groups)
        add_hitches(process, group);
    vec_foreach (slowdown, &process->slowdowns)
        add_slowdown(process, slowdown, analysis->scope);
    if (process->series.count)
        add_uneven_frames(process, analysis);
    for (size_t i = 0; process == report->processes.items && i < report->setup.count; i++)
        add_setup(process, &report->setup.items[i]);
    if (process->limit.culprit)
        add_limit(process);

    vec_foreach (finding, &process->findings) {
        finding->impact_ms /= fmax(play_ms(process), 1);
        caveats_add_to_finding(finding, analysis);
    }
    vec_sort(&process->findings, compare_findings);
    raise_limit(process);
}
