#include "analysis/details.h"

#include "analysis/critical_path/segments.h"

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

    segments_of_frame(&make_detail(frame.series, frame.row)->path, analysis, frame.series,
                      frame.row, measure);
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
