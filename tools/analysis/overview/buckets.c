#include "analysis/overview/buckets.h"

#include "analysis/base/statistics.h"

#define LEAST_BRANCH_SHARE 0.015

/* Hitches that are slower than this get their own buckets, and there are at most `most` of them. */
static double least_lone_ms(const struct series *series, size_t most)
{
    number_list times = {0};

    vec_foreach (row, &series->rows) {
        if (row->slow && frame_is_timed(row))
            vec_push(&times, (double)row->ms[MEASURE_FRAME]);
    }
    numbers_sort(&times);

    double ms = times.count > most ? times.items[times.count - most - 1] : 0;
    vec_finish(&times);
    return ms;
}

static struct bucket sum_rows(struct call_trees *trees, const struct series *series,
                              const struct frame_row *rows, size_t count)
{
    struct analysis *analysis = trees->analysis;
    struct bucket bucket = {.row_count = count};
    struct costs costs = {0}, pooled = {0};
    struct path path = {0};

    for (const struct frame_row *row = rows; row < rows + count; row++) {
        if (!frame_has_path(row))
            continue;
        series_path(&path, analysis, series, row, MEASURE_FRAME);
        costs_add_path(&costs, analysis, &path, 1);
        bucket.path_count++;
    }
    vec_foreach (cost, &costs.items) {
        cost->executor = analysis_pool_of(analysis, cost->executor);
        cost->stack = functions_own_part(&analysis->functions, cost->stack);
        costs_add(&pooled, *cost, 1);
    }
    call_tree_of_costs(&bucket.costs, trees, &pooled, LEAST_BRANCH_SHARE);
    path_finish(&path);
    costs_finish(&costs);
    costs_finish(&pooled);
    return bucket;
}

static bool is_lone(const struct frame_row *row, double least_ms)
{
    return row->slow && (double)row->ms[MEASURE_FRAME] > least_ms;
}

void buckets_add(struct series_overview *overview, struct call_trees *trees, size_t most)
{
    const struct series *series = overview->series;
    const struct frame_row *rows = series->rows.items;
    /* A hitch's bucket also cuts another in two. */
    size_t most_lone = most / 4, size = 1 + series->rows.count / (most - 2 * most_lone);
    double least_ms = least_lone_ms(series, most_lone);

    for (size_t first = 0, end; first < series->rows.count; first = end) {
        end = first + 1;
        while (end < MIN(first + size, series->rows.count) && !is_lone(&rows[first], least_ms) &&
               !is_lone(&rows[end], least_ms))
            end++;
        vec_push(&overview->buckets, sum_rows(trees, series, rows + first, end - first));
    }
}
