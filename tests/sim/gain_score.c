#include "gain_score.h"

#include <math.h>

#include "analysis/base/statistics.h"
#include "analysis/gains/gains.h"
#include "score.h"

/* Of the frames from `first` to `last`. */
static double median_ms(struct game_options options, uint64_t first, uint64_t last)
{
    struct game *game = game_create(options);
    number_list ms = {0};

    vec_foreach (frame, &game->timeline.graphics.frames) {
        const struct slice *slice = &game->timeline.slices.items[frame->slice];
        if (frame->follows && frame->number >= first && frame->number <= last)
            vec_push(&ms, (double)(slice->end_ns - slice->begin_ns) / NS_PER_MS);
    }

    double median = numbers_distribution(&ms).p50;
    vec_finish(&ms);
    game_destroy(game);
    return median;
}

static double subtracted_ms(const struct report *report, const struct gain *gain)
{
    const struct process_report *process = report->processes.items;
    double ms = 0;

    if (gain->blame)
        return gain->before_ms - gain->blame->culprit_ms;
    vec_foreach (cost, &process->path_costs.items) {
        stack_id stack = cost->stack;
        while (stack && strcmp(report_function(report, stack), gain->culprit) != 0)
            stack = profile_caller(&report->stacks, stack);
        ms += stack ? cost->ns / NS_PER_MS : 0;
    }
    return gain->before_ms - ms / (double)process->series.items->rows.count;
}

static void score_gain(struct gain_score *score, struct game_options options,
                       const struct report *report, const struct gain *gain, FILE *misses)
{
    uint64_t first = 0, last = UINT64_MAX;

    vec_foreach (slowdown, &report->processes.items->slowdowns) {
        if (gain->blame == &slowdown->blame) {
            first = slowdown->first_row->frame->number;
            last = slowdown->last_row->frame->number;
        }
    }
    /* One frame is too noisy to tell, and only work can be left out. */
    if ((gain->blame && last == UINT64_MAX) ||
        (gain->cause != CAUSE_CPU && gain->cause != CAUSE_GPU))
        return;

    options.without = gain->culprit;
    double true_ms = median_ms(options, first, last);
    bool is_close = fabs(gain->after_ms - true_ms) <= GAIN_TOLERANCE * true_ms;

    score->count++;
    score->close += is_close;
    score->subtraction_close +=
        fabs(subtracted_ms(report, gain) - true_ms) <= GAIN_TOLERANCE * true_ms;
    if (misses && !is_close)
        fprintf(misses, "seed %llu: without %s, %.2f ms became %.2f and not %.2f, bound by %s%s\n",
                (unsigned long long)options.seed, gain->culprit, gain->before_ms, true_ms,
                gain->after_ms,
                gain->then_pacer ? pacer_name(gain->then_pacer)
                                 : report_executor_name(report, gain->then_executor),
                gain->inferred ? " (inferred)" : "");
}

void gain_score_add_game(struct gain_score *score, struct game_options options, FILE *misses)
{
    struct game *game = game_create(options);
    unsigned missed = score->count - score->close;
    struct reading reading;

    reading_init(&reading, &game->timeline);
    gains_find(&reading.analysis);
    vec_foreach (gain, &reading.report.processes.items->gains)
        score_gain(score, options, &reading.report, gain, misses);
    if (misses && score->count - score->close > missed) {
        fputs("    ", misses);
        engine_print(&game->engine, misses);
        fputs("\n", misses);
    }
    reading_finish(&reading);
    game_destroy(game);
}
