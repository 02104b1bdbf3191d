#include "report/frames.h"

#include <math.h>

const char *split_part_name(enum split_part part)
{
    static const char *const names[] = {
        [SPLIT_CPU_BUSY] = "cpu_busy_ms",
        [SPLIT_CPU_WAIT] = "cpu_wait_ms",
        [SPLIT_GPU_BUSY] = "gpu_busy_ms",
        [SPLIT_GPU_WAIT] = "gpu_wait_ms",
    };

    return names[part];
}

const char *display_source_name(enum display_source source)
{
#define X(id, name) name,
    static const char *const names[] = {DISPLAY_SOURCES(X)};
#undef X

    return names[source];
}

bool frame_is_timed(const struct frame_row *row)
{
    return !isnan(row->ms[MEASURE_FRAME]);
}

bool frame_is_in_play(const struct frame_row *row)
{
    return frame_is_timed(row) && !row->is_loading;
}

bool frame_is_off_beat(const struct frame_row *row, enum measure measure)
{
    double usual_ms = (double)row->usual_ms[measure];

    return fabs((double)row->ms[measure] - usual_ms) > fmax(2, 0.25 * usual_ms);
}

bool frame_has_path(const struct frame_row *row)
{
    return frame_is_timed(row) && !(row->slow ? row->is_left_out : row->is_omitted);
}

bool frame_is_ordinary(const struct frame_row *row)
{
    return frame_has_path(row) && !row->slow && !row->is_loading;
}

size_t rows_stretch_end(const row_list *rows, size_t first)
{
    size_t end = first;

    while (end < rows->count && rows->items[end].is_loading == rows->items[first].is_loading)
        end++;
    return end;
}

static void detail_destroy(struct frame_detail *detail)
{
    if (!detail)
        return;
    vec_finish(&detail->path);
    free(detail);
}

void series_list_finish(series_list *list)
{
    vec_foreach (series, list) {
        vec_foreach (row, &series->all)
            detail_destroy(row->detail);
        vec_finish(&series->all);
    }
    vec_finish(list);
}
