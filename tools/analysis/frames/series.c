#include "analysis/frames/series.h"

#include <math.h>

#include "analysis/base/statistics.h"
#include "analysis/frames/loading.h"
#include "common/hitch_rule.h"
#include "util/alloc.h"
#include "util/time.h"

#define NOISE_REACH 60
#define LEAST_RUNS 32

/* Times that run backwards, as a driver or a damaged capture may give, measure nothing. */
static float span_ms(int64_t begin_ns, int64_t end_ns)
{
    return end_ns < begin_ns ? NAN : (float)((double)(end_ns - begin_ns) / NS_PER_MS);
}

static int64_t submit_ns(const struct lookup *lookup, const struct frame *frame)
{
    struct edge_range edges = lookup_edges_to(lookup, lookup_last_batch(lookup, frame->present));

    for (size_t i = 0; i < edges.count; i++) {
        if (edges.items[i].kind == EDGE_SUBMIT)
            return lookup_slice(lookup, edges.items[i].from)->begin_ns;
    }
    return lookup_slice(lookup, frame->present)->begin_ns;
}

/* When the frame that this one replaced on the display was shown, or 0. A window whose frames
 * were all discarded for a second was hidden, and replaced nothing. */
static int64_t replaced_ns(const struct frame_row *row)
{
    int64_t begin_ns = row->begin_ns;

    while (frame_is_timed(row) && row[-1].frame->is_discarded)
        row--;
    return frame_is_timed(row) && begin_ns - row->end_ns < NS_PER_S ? row[-1].frame->displayed_ns
                                                                    : 0;
}

static void measure_row(const struct lookup *lookup, struct frame_row *row,
                        const struct frame_row *previous)
{
    const struct frame *frame = row->frame;
    bool follows = previous && frame->follows && frame->present;

    for (int i = 0; i < MEASURE_COUNT; i++)
        row->ms[i] = row->usual_ms[i] = NAN;
    for (int i = 0; i < SPLIT_COUNT; i++)
        row->split_ms[i] = NAN;
    if (follows)
        row->begin_ns = previous->end_ns;
    process_id process = lookup_process_of(lookup, frame->thread);
    row->is_omitted = lookup_has_omission(lookup, process, row->begin_ns, row->end_ns);
    /* The flight recorder keeps the start of a freeze, and that is enough to explain it. */
    row->is_left_out =
        row->is_omitted && (lookup->timeline->is_excerpt ||
                            lookup_has_omission(lookup, process, row->begin_ns, row->begin_ns + 1));
    if (follows || !frame->present)
        row->ms[MEASURE_FRAME] = span_ms(row->begin_ns, row->end_ns);
    if (frame->displayed_ns && follows && replaced_ns(row))
        row->ms[MEASURE_DISPLAY] = span_ms(replaced_ns(row), frame->displayed_ns);
    if (frame->displayed_ns && follows)
        row->ms[MEASURE_LATENCY] = span_ms(submit_ns(lookup, frame), frame->displayed_ns);
}

/* Sorts into `numbers` play's values within `reach` rows, or how far they are from the usual. */
static void gather(number_list *numbers, const row_list *rows, enum measure measure, size_t index,
                   size_t reach, bool less_usual)
{
    size_t count = rows->count, width = MIN(2 * reach + 1, count);
    size_t first = MIN(index - MIN(index, reach), count - width);

    numbers->count = 0;
    for (size_t i = first; i < first + width; i++) {
        const struct frame_row *row = &rows->items[i];
        if (!isnan(row->ms[measure]) && !row->is_loading)
            vec_push(numbers,
                     (double)(row->ms[measure] - (less_usual ? row->usual_ms[measure] : 0)));
    }
    numbers_sort(numbers);
}

static void find_slow(row_list *rows, enum measure measure)
{
    number_list near = {0};

    for (size_t i = 0; i < rows->count; i++) {
        struct frame_row *row = &rows->items[i];
        if (isnan(row->ms[measure]) || row->is_loading)
            continue;
        gather(&near, rows, measure, i, HITCH_USUAL_REACH, false);
        row->usual_ms[measure] = (float)numbers_quantile(&near, 0.5);
    }
    for (size_t i = 0; i < rows->count; i++) {
        struct frame_row *row = &rows->items[i];
        double usual_ms = (double)row->usual_ms[measure];
        double extra_ms = (double)row->ms[measure] - usual_ms;
        if (!hitch_is_long_enough(extra_ms, usual_ms))
            continue;

        gather(&near, rows, measure, i, NOISE_REACH, true);
        double low_ms = numbers_quantile(&near, 0.25), high_ms = numbers_quantile(&near, 0.75);
        if (hitch_exceeds_noise(extra_ms, usual_ms, low_ms, high_ms))
            row->slow |= (uint8_t)(1u << measure);
    }
    vec_finish(&near);
}

/* On the display, a frame's neighbours are those that were displayed too. */
static void find_slow_on_display(row_list *rows)
{
    row_list shown = {0};
    size_t next = 0;

    vec_foreach (row, rows) {
        if (row->frame->displayed_ns)
            vec_push(&shown, *row);
    }
    find_slow(&shown, MEASURE_DISPLAY);
    find_slow(&shown, MEASURE_LATENCY);
    vec_foreach (row, rows) {
        if (row->frame->displayed_ns && next < shown.count)
            *row = shown.items[next++];
    }
    vec_finish(&shown);
}

/* How much the time of `length` frames in a row varies. */
static double spread_ms(const struct series *series, size_t length, number_list *numbers)
{
    size_t calm = 0;

    numbers->count = 0;
    vec_foreach (row, &series->rows) {
        calm = frame_is_in_play(row) && !row->slow ? calm + 1 : 0;
        if (calm >= length)
            vec_push(numbers, (double)span_ms((row + 1 - length)->begin_ns, row->end_ns));
    }
    numbers_sort(numbers);
    return numbers->count < LEAST_RUNS
               ? (double)NAN
               : numbers_quantile(numbers, 0.75) - numbers_quantile(numbers, 0.25);
}

void series_summarise(struct series *series)
{
    number_list numbers = {0};

    for (int measure = MEASURE_COUNT; measure-- > 0;) {
        gather(&numbers, &series->rows, (enum measure)measure, 0, series->rows.count, false);
        series->measures[measure] = numbers_distribution(&numbers);
    }
    series->low_1_fps = 1000 / numbers_top_mean(&numbers, 0.01);
    series->low_01_fps = 1000 / numbers_top_mean(&numbers, 0.001);

    numbers.count = 0;
    for (size_t i = 1; i < series->rows.count; i++) {
        const struct frame_row *row = &series->rows.items[i];
        if (frame_is_in_play(row) && frame_is_in_play(row - 1))
            vec_push(&numbers, fabs((double)(row->ms[MEASURE_FRAME] - row[-1].ms[MEASURE_FRAME])));
    }
    numbers_sort(&numbers);

    double median_ms = series->measures[MEASURE_FRAME].p50;
    series->jitter_ms = numbers_quantile(&numbers, 0.5);
    series->is_uneven = series->jitter_ms > MAX(2, 0.25 * median_ms);
    /* Left to themselves, 16 frames vary four times as much as one. */
    series->keeps_time = spread_ms(series, 16, &numbers) < 2 * spread_ms(series, 1, &numbers);
    series->is_paced = series->keeps_time || series->jitter_ms < 0.03 * median_ms;
    vec_finish(&numbers);
}

static int compare_rows(const void *a, const void *b)
{
    const struct frame_row *left = a, *right = b;

    return left->end_ns != right->end_ns ? COMPARE(left->end_ns, right->end_ns)
                                         : COMPARE(left->frame, right->frame);
}

static int compare_series(const void *a, const void *b)
{
    const struct series *left = a, *right = b;

    return left->rows.count != right->rows.count ? COMPARE(right->rows.count, left->rows.count)
                                                 : COMPARE(left->track, right->track);
}

static void add_frames(series_list *list, const struct lookup *lookup, process_id process,
                       bool presented)
{
    struct map ids = {0};

    vec_foreach (frame, &lookup->timeline->graphics.frames) {
        const struct slice *slice = lookup_slice(lookup, frame->slice);
        if (lookup->timeline->tracks.items[slice->track].process != process ||
            (frame->present != 0) != presented)
            continue;

        if (!map_get(&ids, slice->track, 0)) {
            vec_push(list, (struct series){.process = process, .track = slice->track});
            map_put(&ids, slice->track, 0, (uint32_t)list->count);
        }
        struct series *series = &list->items[map_get(&ids, slice->track, 0) - 1];
        vec_push(&series->all, (struct frame_row){.frame = frame,
                                                  .begin_ns = slice->begin_ns,
                                                  .end_ns = slice->end_ns});
    }
    map_finish(&ids);
}

static void measure_rows(struct series *series, const struct lookup *lookup, struct scope scope)
{
    row_list *all = &series->all;
    size_t first, end;

    vec_sort(all, compare_rows);
    vec_foreach (row, all)
        measure_row(lookup, row, row == all->items ? NULL : row - 1);

    vec_partition(first, all, row, row->end_ns <= scope.window.begin_ns);
    vec_partition(end, all, row, row->begin_ns < scope.window.end_ns);
    series->rows = (row_list){.items = all->items + first, .count = end - MIN(first, end)};
}

/* Someone who asks about loading alone gets its frames judged like any others. */
static void set_loading_aside(struct series *series, const struct lookup *lookup)
{
    loading_mark(series, lookup);
    vec_foreach (row, &series->rows)
        series->loading_count += row->is_loading;
    if (series->loading_count < series->rows.count)
        return;
    series->loading_count = 0;
    vec_foreach (row, &series->all)
        row->is_loading = false;
}

void series_list_build(series_list *list, const struct lookup *lookup, struct scope scope,
                       process_id process)
{
    size_t count = 0;

    add_frames(list, lookup, process, true);
    if (!list->count)
        add_frames(list, lookup, process, false);
    vec_foreach (series, list) {
        measure_rows(series, lookup, scope);
        if (series->rows.count)
            list->items[count++] = *series;
        else
            vec_finish(&series->all);
    }
    list->count = count;
    vec_sort(list, compare_series);
    vec_foreach (series, list) {
        if (series == list->items)
            set_loading_aside(series, lookup);
        find_slow(&series->all, MEASURE_FRAME);
        find_slow_on_display(&series->all);
        series_summarise(series);
    }
}
