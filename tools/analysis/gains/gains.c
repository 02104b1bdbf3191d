#include "analysis/gains/gains.h"

#include <math.h>

#include "analysis/base/statistics.h"
#include "analysis/critical_path/costs.h"
#include "analysis/gains/pace.h"
#include "analysis/gains/replay.h"
#include "util/time.h"

/* A stretch is long enough to show what is regular, and begins early, for its queues to fill. It
 * has fewer frames where each has many context switches. */
#define MOST_STRETCH_FRAMES 48
#define LEAST_STRETCH_FRAMES 8
#define STRETCH_STEPS 12000
#define LEAD_FRAMES 4
/* Of a long capture, only so much is replayed. */
#define MOST_STRETCHES 32
#define LEAST_STRETCHES 3
#define MOST_STEPS 100000
#define LEAST_STEPS 30000
/* Of the fastest recorded frames. */
#define UNSEEN_SHARE 0.75

struct prediction {
    number_list all_ms;  /* of the frames that stand for all */
    number_list own_ms;  /* of the removal's own frames */
    struct costs limits; /* of those, by pool */
    size_t paced_count;
    size_t assumed_count; /* whose path has a wait that the recording does not */
};

struct predictor {
    struct analysis *analysis;
    const struct series *series;
    struct removals removals;
    struct pace pace;
    struct prediction predictions[MAX_REMOVALS];
    number_list recorded_ms; /* of the frames that stand for all */
    size_t stretch_frames, step_count;
};

static void add_limits(struct prediction *prediction, const struct stretch *stretch,
                       const struct replay *replay, size_t row)
{
    const uint32_t *ends = replay->graph->frame_ends.items;
    double begin_ns = replay->tasks[ends[row - 1]].end_ns;
    bool is_assumed = false;

    for (uint32_t at = ends[row] + 1; at && replay->tasks[at - 1].end_ns > begin_ns;) {
        const struct played_task *played = &replay->tasks[at - 1];
        struct executor executor = replay->graph->tasks.items[at - 1].executor;
        double ns = played->end_ns - fmax(played->begin_ns, begin_ns);

        costs_add(
            &prediction->limits,
            (struct cost){.ns = ns, .executor = analysis_pool_of(stretch->analysis, executor)}, 1);
        is_assumed |= played->is_assumed;
        at = played->held_by;
    }
    prediction->assumed_count += is_assumed;
}

/* Frames that follow each other. */
struct take {
    const struct frame_row *begin, *end;
    size_t lead;                /* so many only fill the queues */
    const struct removal *only; /* NULL if they stand for all frames, under every removal */
};

static void predict(struct predictor *predictor, const struct stretch *stretch,
                    const struct replay *replay, unsigned index, struct take take)
{
    const struct removal *removal = &predictor->removals.items[index];
    struct prediction *prediction = &predictor->predictions[index];

    for (size_t i = take.lead; i < stretch->row_count; i++) {
        const struct frame_row *row = &stretch->rows[i];
        double recorded_ms = (double)row->ms[MEASURE_FRAME], work_ms = replay_frame_ms(replay, i);
        double ms = pace_apply(predictor->pace, recorded_ms, work_ms);

        if (!take.only)
            vec_push(&prediction->all_ms, ms);
        if (row < removal->first_row || row > removal->last_row)
            continue;
        vec_push(&prediction->own_ms, ms);
        prediction->paced_count += pace_holds(predictor->pace, ms);
        add_limits(prediction, stretch, replay, i);
    }
}

static bool can_be_replayed(const struct frame_row *row)
{
    return frame_has_path(row) && !row->is_left_out && !row->is_loading;
}

static void replay_take(struct predictor *predictor, struct take take)
{
    struct task_graph graph;
    struct stretch stretch;
    struct replay replay;

    if (!take.lead || take.end - take.begin <= (ptrdiff_t)take.lead)
        return;

    stretch_init(&stretch, predictor->analysis, predictor->series->process, take.begin,
                 (size_t)(take.end - take.begin));
    predictor->step_count += stretch.steps.count;
    if (task_graph_init(&graph, &stretch, &predictor->removals)) {
        bool ok = true;

        replay_init(&replay, &graph, cpu_runs_cpu_count(&predictor->analysis->graph->runs),
                    predictor->pace.pacer == PACER_DISPLAY);
        for (unsigned i = 0; ok && i < predictor->removals.count; i++) {
            if (take.only && take.only != &predictor->removals.items[i])
                continue;
            if ((ok = replay_run(&replay, i)))
                predict(predictor, &stretch, &replay, i, take);
        }
        for (size_t i = take.lead; ok && !take.only && i < stretch.row_count; i++)
            vec_push(&predictor->recorded_ms, (double)stretch.rows[i].ms[MEASURE_FRAME]);
        replay_finish(&replay);
    }
    task_graph_finish(&graph);
    stretch_finish(&stretch);
}

/* The end of the frames from `begin` on that can be replayed, up to `most` of them. */
static const struct frame_row *end_of_take(const struct predictor *predictor,
                                           const struct frame_row *begin, size_t most)
{
    const row_list *rows = &predictor->series->rows;
    const struct frame_row *end = begin;

    while (end <= vec_last(rows) && (size_t)(end - begin) < most && can_be_replayed(end))
        end++;
    return end;
}

static void replay_from(struct predictor *predictor, size_t first)
{
    const row_list *rows = &predictor->series->rows;
    size_t begin = first - MIN(first, LEAD_FRAMES);
    size_t end = MIN(first + predictor->stretch_frames, rows->count);

    while (begin < end && !can_be_replayed(&rows->items[begin]))
        begin++;
    replay_take(predictor, (struct take){rows->items + begin,
                                         end_of_take(predictor, rows->items + begin, end - begin),
                                         .lead = LEAD_FRAMES});
}

/* For a removal whose own frames lie between those that stand for all. A loading screen or the
 * capture's start may leave them a shorter lead. */
static void replay_around(struct predictor *predictor, const struct removal *removal)
{
    const struct frame_row *middle =
        removal->first_row + (removal->last_row - removal->first_row) / 2;
    const struct frame_row *begin = middle;
    size_t half = predictor->stretch_frames / 2;

    while (begin > predictor->series->rows.items && (size_t)(middle - begin) < half + LEAD_FRAMES &&
           can_be_replayed(begin - 1))
        begin--;
    replay_take(predictor, (struct take){begin, end_of_take(predictor, middle, half),
                                         MIN((size_t)(middle - begin), LEAD_FRAMES), removal});
}

/* Each next stretch is far from those before it, so that any number of them covers the run. */
static void replay_evenly(struct predictor *predictor)
{
    const row_list *rows = &predictor->series->rows;
    size_t count = (rows->count - 1) / predictor->stretch_frames + 1;
    size_t most_steps =
        MAX(MIN(predictor->analysis->timeline->schedule.states.count / 8, MOST_STEPS), LEAST_STEPS);
    bool *is_done = xcalloc(count, sizeof(*is_done));

    for (size_t done = 0; done < MIN(count, MOST_STRETCHES) &&
                          (done < LEAST_STRETCHES || predictor->step_count < most_steps);
         done++) {
        const double golden_ratio = 0.6180339887;
        size_t index = (size_t)(fmod(0.5 + (double)done * golden_ratio, 1) * (double)count);

        while (is_done[index])
            index = (index + 1) % count;
        is_done[index] = true;
        replay_from(predictor, index * predictor->stretch_frames);
    }
    free(is_done);
}

/* What the replayed frames gained, applied to a figure of all that they stand for. */
static double scale(double ms, number_list *recorded, number_list *predicted, double quantile)
{
    numbers_sort(recorded);
    numbers_sort(predicted);
    return ms *
           fmin(numbers_quantile(predicted, quantile) / numbers_quantile(recorded, quantile), 1);
}

static struct gain conclude(struct predictor *predictor, unsigned index)
{
    const struct distribution *all = &predictor->series->measures[MEASURE_FRAME];
    struct prediction *prediction = &predictor->predictions[index];
    const struct removal *removal = &predictor->removals.items[index];
    struct gain gain = removal->gain;
    double most_ns = 0;

    gain.p50_ms = scale(all->p50, &predictor->recorded_ms, &prediction->all_ms, 0.5);
    gain.after_ms = gain.blame ? fmin(numbers_distribution(&prediction->own_ms).p50, gain.before_ms)
                               : gain.p50_ms;
    gain.p99_ms = scale(all->p99, &predictor->recorded_ms, &prediction->all_ms, 0.99);
    /* One frame of a pipeline can come early, at the next one's cost. */
    if (gain.blame && removal->first_row == removal->last_row)
        gain.after_ms = fmax(gain.after_ms, gain.blame->usual_ms);
    if (2 * prediction->paced_count > prediction->own_ms.count) {
        gain.then_pacer = predictor->pace.pacer;
        return gain;
    }
    vec_foreach (limit, &prediction->limits.items) {
        if (limit->ns > most_ns)
            gain.then_executor = limit->executor;
        most_ns = fmax(most_ns, limit->ns);
    }
    gain.may_be_capped =
        !predictor->pace.pacer &&
        gain.after_ms < UNSEEN_SHARE * numbers_quantile(&predictor->recorded_ms, 0.1);
    gain.inferred = 2 * prediction->assumed_count > prediction->own_ms.count;
    return gain;
}

/* Nothing takes over from a hitch's culprit, short of a second hitch. So one that stays long has
 * time that the replay could not place, as among thousands of tiny jobs. */
static bool missed_culprit(const struct gain *gain, const struct removal *removal)
{
    return gain->blame && removal->first_row == removal->last_row &&
           gain->before_ms - gain->after_ms <
               fmin(gain->blame->culprit_ms, hitch_extra_ms(gain->blame)) / 2;
}

static void add_gains(struct process_report *process, struct analysis *analysis)
{
    struct predictor predictor = {.analysis = analysis, .series = process->series.items};
    size_t frame_steps = analysis->timeline->schedule.states.count / predictor.series->all.count;

    predictor.stretch_frames =
        MAX(MIN(STRETCH_STEPS / (frame_steps + 1), MOST_STRETCH_FRAMES), LEAST_STRETCH_FRAMES);
    removals_init(&predictor.removals, analysis, process);
    if (predictor.removals.count) {
        predictor.pace = pace_find(analysis, process);
        replay_evenly(&predictor);
    }
    for (unsigned i = 0; i < predictor.removals.count; i++) {
        const struct removal *removal = &predictor.removals.items[i];

        if (removal->gain.blame && !predictor.predictions[i].own_ms.count)
            replay_around(&predictor, removal);
    }
    for (unsigned i = 0; i < predictor.removals.count; i++) {
        struct prediction *prediction = &predictor.predictions[i];

        if (prediction->own_ms.count && prediction->all_ms.count) {
            struct gain gain = conclude(&predictor, i);
            if (!missed_culprit(&gain, &predictor.removals.items[i]))
                vec_push(&process->gains, gain);
        }
        vec_finish(&prediction->all_ms);
        vec_finish(&prediction->own_ms);
        costs_finish(&prediction->limits);
    }
    vec_finish(&predictor.recorded_ms);
    removals_finish(&predictor.removals);
}

void gains_find(struct analysis *analysis)
{
    vec_foreach (process, &analysis->report->processes) {
        if (process->series.count)
            add_gains(process, analysis);
    }
}
