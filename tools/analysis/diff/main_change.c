#include "analysis/diff/main_change.h"

#include <math.h>

#include "analysis/attribution/blame.h"
#include "analysis/summary/advice.h"
#include "analysis/summary/unnamed_code.h"
#include "util/time.h"

#define MOST_FRAMES 128
/* Of the noise, by which ordinary frames must differ to be what changed. */
#define LEAST_NOISE_SHARE 0.5
/* Of the median, above which a frame is of a burst. */
#define BURST_FACTOR 1.5

/* The ordinary frames of a run that take at most `most_ms`. */
struct chosen_frames {
    struct analysis *analysis;
    const struct series *series;
    double most_ms;
};

static bool is_chosen(const struct chosen_frames *frames, const struct frame_row *row)
{
    return frame_is_ordinary(row) && (double)row->ms[MEASURE_FRAME] <= frames->most_ms;
}

static double mean_ms(const struct chosen_frames *frames)
{
    double ms = 0, count = 0;

    vec_foreach (row, &frames->series->rows) {
        if (is_chosen(frames, row)) {
            ms += (double)row->ms[MEASURE_FRAME];
            count++;
        }
    }
    return count > 0 ? ms / count : (double)NAN;
}

static frame_set spread_over(const struct chosen_frames *frames)
{
    frame_set set = {0};

    vec_foreach (row, &frames->series->rows) {
        if (is_chosen(frames, row))
            vec_push(&set, row);
    }

    size_t count = MIN(set.count, MOST_FRAMES);
    for (size_t i = 0; i < count; i++)
        set.items[i] = set.items[i * set.count / count];
    set.count = count;
    return set;
}

static void blame_ordinary_frames(struct hitch *blame, const struct chosen_frames *frames,
                                  const struct chosen_frames *other)
{
    struct analysis *analysis = frames->analysis;
    const struct series *series = frames->series;
    frame_set slow = spread_over(frames), usual = spread_over(other);
    struct counterparts counterparts;
    struct difference difference;
    struct blamer blamer;

    if (slow.count)
        blame->row = slow.items[slow.count / 2];
    blamer_init(&blamer, analysis);
    counterparts_init(&counterparts, analysis, series, other->analysis, other->series);
    difference_init(&difference, analysis, series, MEASURE_FRAME, &slow, &usual, &counterparts,
                    hitch_extra_ms(blame) * NS_PER_MS);
    blame_difference(&blamer, blame, &difference);
    blame->unnamed = unnamed_code_find(analysis, blame);
    blame->advice = advice_for_hitch(analysis, blame);

    difference_finish(&difference);
    counterparts_finish(&counterparts);
    blamer_finish(&blamer);
    vec_finish(&slow);
    vec_finish(&usual);
}

struct main_change main_change_find(const struct comparison *comparison,
                                    struct analysis *const analyses[2])
{
    const struct metric_change *metrics = comparison->metrics;
    int side = comparison_main_trend(comparison) == TREND_SLOWER;
    enum trend trend = side ? TREND_SLOWER : TREND_FASTER;
    /* Bursts then hide the change from the mean, and would hide its cause too. */
    bool is_of_median = metrics[METRIC_P50].trend == trend && metrics[METRIC_MEAN].trend != trend;
    double noise_ms = metrics[is_of_median ? METRIC_P50 : METRIC_MEAN].noise_ms;
    struct chosen_frames chosen[2];

    for (int i = 0; i < 2; i++)
        chosen[i] = (struct chosen_frames){analyses[i], comparison->sides[i].series,
                                           is_of_median ? BURST_FACTOR * metrics[METRIC_P50].ms[i]
                                                        : (double)INFINITY};

    struct hitch frames = {chosen[side].series, NULL, MEASURE_FRAME, mean_ms(&chosen[side]),
                           .usual_ms = mean_ms(&chosen[!side])};
    struct main_change change = {0};
    double most_ms = 0;

    for (size_t i = 0; i < METRIC_COUNT; i++) {
        if (metrics[i].trend == trend && hitch_extra_ms(&frames) > LEAST_NOISE_SHARE * noise_ms) {
            change = (struct main_change){CHANGE_IN_FRAMES, side, frames};
            most_ms = hitch_extra_ms(&frames);
        }
    }
    vec_foreach (hitches, &comparison->hitches) {
        if (hitches->trend == trend && hitch_change_added_ms(comparison, hitches, side) > most_ms) {
            change = (struct main_change){CHANGE_IN_HITCHES, side, *hitches->worst[side]};
            most_ms = hitch_change_added_ms(comparison, hitches, side);
        }
    }
    if (change.kind == CHANGE_IN_FRAMES)
        blame_ordinary_frames(&change.blame, &chosen[side], &chosen[!side]);
    return change;
}
