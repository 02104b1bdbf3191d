#include "analysis/diff/main_change.h"

#include <math.h>

#include "analysis/attribution/blame.h"
#include "analysis/summary/advice.h"
#include "analysis/summary/unnamed_code.h"
#include "util/time.h"

#define MOST_FRAMES 128
/* Of the mean's noise, by which ordinary frames must differ to be what changed. */
#define LEAST_NOISE_SHARE 0.5

static double ordinary_ms(const struct series *series)
{
    double ms = 0, count = 0;

    vec_foreach (row, &series->rows) {
        if (frame_is_ordinary(row)) {
            ms += (double)row->ms[MEASURE_FRAME];
            count++;
        }
    }
    return count > 0 ? ms / count : (double)NAN;
}

static void blame_ordinary_frames(struct hitch *blame, struct analysis *analysis,
                                  struct analysis *other, const struct series *other_series)
{
    const struct series *series = blame->series;
    frame_set slow = {0}, usual = {0};
    struct counterparts counterparts;
    struct difference difference;
    struct blamer blamer;

    frame_set_spread(&slow, series->rows.items, series->rows.count, MOST_FRAMES);
    frame_set_spread(&usual, other_series->rows.items, other_series->rows.count, MOST_FRAMES);
    blame->row = slow.items[slow.count / 2];
    blamer_init(&blamer, analysis);
    counterparts_init(&counterparts, analysis, series, other, other_series);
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
    int side = comparison->trend & TREND_SLOWER ? 1 : 0;
    enum trend trend = side ? TREND_SLOWER : TREND_FASTER;
    const struct series *slow = comparison->sides[side].series,
                        *usual = comparison->sides[!side].series;
    struct hitch frames = {slow, NULL, MEASURE_FRAME, ordinary_ms(slow),
                           .usual_ms = ordinary_ms(usual)};
    struct main_change change = {0};
    double most_ms = 0;

    for (size_t i = 0; i < METRIC_COUNT; i++) {
        if (comparison->metrics[i].trend == trend &&
            hitch_extra_ms(&frames) > LEAST_NOISE_SHARE * comparison->metrics->noise_ms) {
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
        blame_ordinary_frames(&change.blame, analyses[side], analyses[!side], usual);
    return change;
}
