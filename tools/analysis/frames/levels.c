#include "analysis/frames/levels.h"

#include <math.h>

#include "analysis/base/statistics.h"
#include "util/alloc.h"

#define LEAST_RISE 0.15
#define LEAST_RISE_MS 1.0
/* Fewer slow frames in a row are hitches. */
#define LEAST_FRAMES 10
#define LEAST_FRAMES_BEFORE 20

/* What a change of level must explain, in variances of a frame. Neighbours are far from
 * independent.
 */
#define PENALTY 40
#define LEAST_NOISE 0.015
/* Bounds the work. Longer levels are found in pieces, and joined. */
#define LONGEST_PIECE 400
#define SHORTEST_PIECE 3

/* The timed frames. Their values are logarithms, so that noise is alike at any level. */
struct signal {
    VEC(size_t) rows;
    number_list values;
    number_list sums, squares; /* of the values before each */
    double penalty, noise;
};

struct level {
    size_t first, end;
};

typedef VEC(struct level) level_list;

/* A median of five keeps a step sharp and drops a hitch. */
static void smooth(struct signal *signal, const number_list *raw)
{
    number_list near = {0};

    vec_push(&signal->sums, 0);
    vec_push(&signal->squares, 0);
    for (size_t i = 0; i < raw->count; i++) {
        size_t first = MIN(i - MIN(i, 2), raw->count - 5);

        near.count = 0;
        vec_append(&near, raw->items + first, 5);
        numbers_sort(&near);

        double value = near.items[2];
        vec_push(&signal->values, value);
        vec_push(&signal->sums, signal->sums.items[i] + value);
        vec_push(&signal->squares, signal->squares.items[i] + value * value);
    }
    vec_finish(&near);
}

static bool signal_init(struct signal *signal, const row_list *rows, size_t first, size_t end)
{
    number_list raw = {0}, steps = {0};

    *signal = (struct signal){0};
    for (size_t i = first; i < end; i++) {
        if (rows->items[i].ms[MEASURE_FRAME] > 0) {
            vec_push(&signal->rows, i);
            vec_push(&raw, log((double)rows->items[i].ms[MEASURE_FRAME]));
        }
    }

    bool is_long_enough = raw.count >= LEAST_FRAMES_BEFORE + LEAST_FRAMES;
    if (is_long_enough) {
        for (size_t i = 1; i < raw.count; i++)
            vec_push(&steps, fabs(raw.items[i] - raw.items[i - 1]));
        numbers_sort(&steps);
        /* Of normal noise, the median step is 0.95 standard deviations. */
        signal->noise = fmax(numbers_quantile(&steps, 0.5) / 0.95, LEAST_NOISE);
        signal->penalty = PENALTY * signal->noise * signal->noise;
        smooth(signal, &raw);
    }
    vec_finish(&raw);
    vec_finish(&steps);
    return is_long_enough;
}

static void signal_finish(struct signal *signal)
{
    vec_finish(&signal->rows);
    vec_finish(&signal->values);
    vec_finish(&signal->sums);
    vec_finish(&signal->squares);
}

static double mean_of(const struct signal *signal, size_t first, size_t end)
{
    return (signal->sums.items[end] - signal->sums.items[first]) / (double)(end - first);
}

/* The squared error of taking these frames to be at one level. */
static double error_of(const struct signal *signal, size_t first, size_t end)
{
    double sum = signal->sums.items[end] - signal->sums.items[first];

    return signal->squares.items[end] - signal->squares.items[first] -
           sum * sum / (double)(end - first);
}

/* The split with the least error and penalties, by dynamic programming. The levels come last first.
 */
static void split(level_list *pieces, const struct signal *signal)
{
    size_t count = signal->values.count, *starts = xcalloc(count + 1, sizeof(*starts));
    double *costs = xcalloc(count + 1, sizeof(*costs));

    for (size_t end = 1; end <= count; end++) {
        costs[end] = (double)INFINITY;
        for (size_t first = end - MIN(end, LONGEST_PIECE); first + SHORTEST_PIECE <= end; first++) {
            double cost = costs[first] + error_of(signal, first, end) + signal->penalty;
            if (cost < costs[end]) {
                costs[end] = cost;
                starts[end] = first;
            }
        }
    }
    for (size_t end = count; end; end = starts[end])
        vec_push(pieces, (struct level){starts[end], end});
    free(starts);
    free(costs);
}

static bool are_alike(const struct signal *signal, struct level a, struct level b)
{
    double gap = mean_of(signal, a.first, a.end) - mean_of(signal, b.first, b.end);
    double a_count = (double)(a.end - a.first), b_count = (double)(b.end - b.first);

    return gap * gap * a_count * b_count / (a_count + b_count) < signal->penalty;
}

static void find_levels(level_list *levels, const struct signal *signal)
{
    level_list pieces = {0};

    split(&pieces, signal);
    for (size_t i = pieces.count; i-- > 0;) {
        struct level piece = pieces.items[i];
        if (piece.end - piece.first < LEAST_FRAMES)
            continue;
        if (levels->count && vec_last(levels)->end == piece.first &&
            are_alike(signal, *vec_last(levels), piece))
            vec_last(levels)->end = piece.end;
        else
            vec_push(levels, piece);
    }
    vec_finish(&pieces);
}

static double level_of(const struct signal *signal, const struct level *level)
{
    return mean_of(signal, level->first, level->end);
}

static bool is_much_higher(double low, double high)
{
    return high - low >= log(1 + LEAST_RISE) && exp(high) - exp(low) >= LEAST_RISE_MS;
}

struct bend {
    size_t at;
    double error;
};

/* The best fit that is level up to some frame, and from there rises evenly or in one step. It is in
 * milliseconds, in which work grows evenly. The errors of two fits differ as their `error` does. */
static struct bend fit_bend(const struct signal *signal, size_t first, size_t end, bool is_step)
{
    double count = (double)(end - first), mean = 0;
    double sum = 0, moment = 0; /* of the values after the bend, less the mean */
    struct bend best = {first, 0};

    for (size_t at = first; at < end; at++)
        mean += exp(signal->values.items[at]) / count;
    for (size_t at = end - 1; at > first; at--) {
        double after = (double)(end - at);
        sum += exp(signal->values.items[at]) - mean;
        moment += sum;

        double x = is_step ? after : after * (after + 1) / 2;
        double xx = is_step ? after : x * (2 * after + 1) / 3, xy = is_step ? sum : moment;
        double error = -xy * xy / (xx - x * x / count);
        if (xy > 0 && error < best.error)
            best = (struct bend){at, error};
    }
    return best;
}

/* Whether the frames of two levels in a row lie on a slope rather than on two steps. */
static bool is_slope(const struct signal *signal, const struct level *level)
{
    return fit_bend(signal, level->first, level[1].end, false).error <
           fit_bend(signal, level->first, level[1].end, true).error;
}

static double median_ms(const struct signal *signal, size_t first, size_t end)
{
    number_list values = {0};

    vec_append(&values, signal->values.items + first, end - first);
    numbers_sort(&values);

    double ms = exp(numbers_quantile(&values, 0.5));
    vec_finish(&values);
    return ms;
}

static struct level_rise describe(const struct signal *signal, const level_list *levels,
                                  const struct level *low, const struct level *high)
{
    /* A creep may have stopped within the last level. */
    size_t fit_end = high == low + 1 ? high->end : (high->first + high->end) / 2;
    struct bend step = fit_bend(signal, low->first, fit_end, true);
    struct bend slope = fit_bend(signal, low->first, fit_end, false);
    bool is_creep = slope.error < step.error;
    size_t first = is_creep ? slope.at : step.at, low_end = MIN(first, low->end);
    double middle = (level_of(signal, low) + level_of(signal, high)) / 2;
    const struct level *last = high;

    while (last != vec_last(levels) && level_of(signal, last + 1) > middle)
        last++;

    const size_t *rows = signal->rows.items;
    double error = signal->noise * sqrt(1.0 / (double)(low->end - low->first) +
                                        1.0 / (double)(high->end - high->first));
    return (struct level_rise){
        .before = rows[low->first],
        .before_end = rows[first],
        .first = rows[first],
        .end = rows[last->end - 1] + 1,
        .high = rows[MIN(MAX(high->first, first), high->end - 1)],
        .high_end = rows[high->end - 1] + 1,
        .usual_ms = median_ms(signal, low->first, MAX(low_end, low->first + 1)),
        .during_ms = median_ms(signal, high->first, high->end),
        .significance = (level_of(signal, high) - level_of(signal, low)) / error,
        .is_creep = is_creep,
    };
}

static void find_rises(rise_list *rises, const struct signal *signal, const level_list *levels)
{
    const struct level *low = levels->items;

    for (const struct level *high = low + 1; high < levels->items + levels->count; high++) {
        if (level_of(signal, high) <= level_of(signal, high - 1)) {
            low = high;
            continue;
        }
        /* A large step is from the level just before it, whatever led there. */
        if (is_much_higher(level_of(signal, high - 1), level_of(signal, high)) &&
            !is_slope(signal, high - 1))
            low = high - 1;
        if (!is_much_higher(level_of(signal, low), level_of(signal, high)))
            continue;
        while (high != vec_last(levels) && level_of(signal, high + 1) > level_of(signal, high) &&
               is_slope(signal, high))
            high++;
        if (high->first >= LEAST_FRAMES_BEFORE)
            vec_push(rises, describe(signal, levels, low, high));
        low = high;
    }
}

static void search_stretch(rise_list *rises, const row_list *rows, size_t first, size_t end)
{
    level_list levels = {0};
    struct signal signal;

    if (signal_init(&signal, rows, first, end))
        find_levels(&levels, &signal);
    if (levels.count)
        find_rises(rises, &signal, &levels);
    vec_finish(&levels);
    signal_finish(&signal);
}

/* What follows a loading screen is another scene, and is not compared with the one before. */
void levels_find_rises(rise_list *rises, const struct series *series)
{
    for (size_t first = 0, end; first < series->all.count; first = end) {
        end = rows_stretch_end(&series->all, first);
        if (!series->all.items[first].is_loading)
            search_stretch(rises, &series->all, first, end);
    }
}

bool levels_narrow(struct level_rise *rise, const struct series *series, size_t first)
{
    number_list times = {0};

    for (size_t i = first; i < rise->end; i++) {
        if (series->all.items[i].ms[MEASURE_FRAME] > 0)
            vec_push(&times, (double)series->all.items[i].ms[MEASURE_FRAME]);
    }
    numbers_sort(&times);

    bool is_long_enough = times.count >= LEAST_FRAMES;
    rise->first = rise->high = first;
    rise->high_end = rise->end;
    rise->is_creep = false;
    rise->during_ms = is_long_enough ? numbers_quantile(&times, 0.5) : 0;
    vec_finish(&times);
    return is_long_enough && is_much_higher(log(rise->usual_ms), log(rise->during_ms));
}
