#include "analysis/attribution/hitches.h"

#include "analysis/critical_path/segments.h"
#include "util/alloc.h"

/* How many frames can lie between a present and its display. */
#define DISPLAY_LAG_FRAMES 3
#define NEIGHBOURS 16
#define NEIGHBOUR_REACH 100
/* With frames in flight, the work that made one slow overlaps this many around it. */
#define SPILL_FRAMES 2

static bool is_calm(const struct series *series, size_t index, size_t margin)
{
    if (index >= series->all.count || !frame_is_ordinary(&series->all.items[index]))
        return false;
    for (size_t i = index - MIN(index, margin); i < MIN(index + margin + 1, series->all.count);
         i++) {
        if (series->all.items[i].slow)
            return false;
    }
    return true;
}

static void find_neighbours(frame_set *neighbours, const struct series *series, size_t index,
                            size_t margin)
{
    neighbours->count = 0;
    for (size_t distance = 1; distance <= NEIGHBOUR_REACH && neighbours->count < NEIGHBOURS;
         distance++) {
        if (distance <= index && is_calm(series, index - distance, margin))
            vec_push(neighbours, &series->all.items[index - distance]);
        if (is_calm(series, index + distance, margin))
            vec_push(neighbours, &series->all.items[index + distance]);
    }
}

static struct hitch explain(struct blamer *blamer, const struct series *series,
                            const struct frame_row *row, enum measure measure)
{
    struct hitch hitch = {series, row, measure, (double)row->ms[measure],
                          .usual_ms = (double)row->usual_ms[measure]};
    size_t index = (size_t)(row - series->all.items);
    frame_set slow = {&row, .count = !row->is_left_out}, neighbours = {0};

    find_neighbours(&neighbours, series, index, SPILL_FRAMES);
    if (neighbours.count < NEIGHBOURS / 2)
        find_neighbours(&neighbours, series, index, 0);
    blame_frames(blamer, &hitch, &slow, &neighbours);
    segments_of_frame(&hitch.path, blamer->analysis, series, row, measure);
    vec_finish(&neighbours);
    return hitch;
}

static bool is_slow(const struct frame_row *row, enum measure measure)
{
    return row->slow & 1u << measure;
}

/* The index of the row that is `count` frames earlier or later, not counting discarded ones. */
static size_t step_shown(const row_list *rows, size_t index, int count)
{
    for (; count < 0 && index; count += !rows->items[index].frame->is_discarded)
        index--;
    for (; count > 0 && index + 1 < rows->count; count -= !rows->items[index].frame->is_discarded)
        index++;
    return index;
}

static bool shows_in_earlier_measure(const struct series *series, size_t index,
                                     enum measure measure)
{
    if (measure == MEASURE_FRAME)
        return false;

    size_t end = step_shown(&series->all, index, DISPLAY_LAG_FRAMES) + 1;

    for (size_t i = step_shown(&series->all, index, -DISPLAY_LAG_FRAMES); i < end; i++) {
        if (series->all.items[i].slow & ((1u << measure) - 1))
            return true;
    }
    /* Frames queue up behind a late one, and are all late. */
    return measure == MEASURE_LATENCY && index &&
           is_slow(&series->all.items[step_shown(&series->all, index, -1)], measure);
}

static bool shows_in_series(const struct series *other, const struct frame_row *row)
{
    int64_t middle_ns = row->begin_ns + (row->end_ns - row->begin_ns) / 2;
    size_t at;

    vec_partition(at, &other->rows, candidate, candidate->end_ns < middle_ns);
    return at < other->rows.count && other->rows.items[at].begin_ns <= middle_ns &&
           other->rows.items[at].slow;
}

static bool is_told(const series_list *all_series, const struct series *series,
                    const struct frame_row *row, enum measure measure)
{
    for (const struct series *other = all_series->items; other < series; other++) {
        if (shows_in_series(other, row))
            return true;
    }
    return shows_in_earlier_measure(series, (size_t)(row - series->all.items), measure);
}

static int compare_hitches(const void *a, const void *b)
{
    const struct hitch *left = a, *right = b;

    return left->row->begin_ns != right->row->begin_ns
               ? COMPARE(left->row->begin_ns, right->row->begin_ns)
               : COMPARE(left->series, right->series);
}

void hitches_find(hitch_list *hitches, struct blamer *blamer, const series_list *all_series)
{
    vec_foreach (series, all_series) {
        vec_foreach (row, &series->rows) {
            for (enum measure measure = 0; row->slow && measure < MEASURE_COUNT; measure++) {
                if (is_slow(row, measure) && !is_told(all_series, series, row, measure))
                    vec_push(hitches, explain(blamer, series, row, measure));
            }
        }
    }
    vec_sort(hitches, compare_hitches);
}
