#include "analysis/details.h"

#include "analysis/base/statistics.h"
#include "analysis/critical_path/costs.h"
#include "analysis/critical_path/segments.h"

/* This keeps a page small enough to attach. */
#define MOST_FRAMES 1000
#define MOST_HITCHES 1000

#define LEAST_FINE_SEGMENT_NS 20000

static struct frame_detail *make_detail(const struct series *series, const struct frame_row *row)
{
    return series->all.items[row - series->all.items].detail = xcalloc(1, sizeof(*row->detail));
}

void details_add(struct analysis *analysis, struct found_frame frame)
{
    if (frame.row->detail)
        return;

    enum measure measure = frame.hitch ? frame.hitch->measure : MEASURE_FRAME;
    struct frame_detail *detail = make_detail(frame.series, frame.row);
    struct path path = {0};

    if (frame_is_timed(frame.row))
        series_path(&path, analysis, frame.series, frame.row, measure);
    vec_foreach (step, &path.steps)
        costs_add_step(&detail->costs, analysis, step, 1);
    segments_of_frame(&detail->path, analysis, frame.series, frame.row, measure);
    path_finish(&path);
}

/* The time of the `rank`th slowest frame, or slow frame. */
static double least_ms(const struct series *series, bool slow_only, size_t rank)
{
    number_list times = {0};

    vec_foreach (row, &series->rows) {
        if (frame_is_timed(row) && (row->slow || !slow_only))
            vec_push(&times, (double)row->ms[MEASURE_FRAME]);
    }
    numbers_sort(&times);

    double ms = times.count > rank ? times.items[times.count - rank - 1] : -1;
    vec_finish(&times);
    return ms;
}

void details_add_slowest(struct analysis *analysis)
{
    vec_foreach (process, &analysis->report->processes) {
        const struct series *series = process->series.items;
        if (!process->series.count)
            continue;

        double frame_ms = least_ms(series, false, MOST_FRAMES);
        double hitch_ms = least_ms(series, true, MOST_HITCHES);
        vec_foreach (row, &series->rows) {
            if ((double)row->ms[MEASURE_FRAME] > (row->slow ? hitch_ms : frame_ms))
                details_add(analysis, report_frame(process, series, row));
        }
    }
}

static void add_paths(struct analysis *analysis, const struct series *series)
{
    struct path path = {0};

    vec_foreach (row, &series->rows) {
        if (!frame_has_path(row) || row->detail)
            continue;
        series_path(&path, analysis, series, row, MEASURE_FRAME);
        segments_of_path(&make_detail(series, row)->path, analysis, &path, LEAST_FINE_SEGMENT_NS);
    }
    path_finish(&path);
}

void details_add_paths(struct analysis *analysis)
{
    vec_foreach (process, &analysis->report->processes) {
        vec_foreach (series, &process->series)
            add_paths(analysis, series);
    }
}
