#include "export/report/frame_plot.h"

#include <inttypes.h>
#include <math.h>

#include "export/report/words.h"
#include "util/alloc.h"

#define ROWS 4
#define LEVELS 8
#define MOST_COLUMNS 66
#define MARGIN 12
/* In medians. One freeze would otherwise flatten all else. */
#define HIGHEST 12

struct column {
    double ms;
    bool is_slow;
};

static void write_row(struct terminal *terminal, const struct column *columns, size_t count,
                      int row, double top_ms)
{
    static const char *const blocks[LEVELS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double floor_ms = top_ms * row / ROWS;

    while (count && columns[count - 1].ms <= floor_ms)
        count--;
    for (size_t i = 0; i < count; i++) {
        double level = ceil((columns[i].ms - floor_ms) / top_ms * ROWS * LEVELS);
        bool is_cut = row == ROWS - 1 && columns[i].ms > top_ms;

        terminal_print(terminal, columns[i].is_slow ? STYLE_BAD : STYLE_PLAIN, "%s",
                       is_cut ? "↑" : blocks[(int)fmin(fmax(level, 0), LEVELS)]);
    }
    terminal_end_line(terminal);
}

void frame_plot_write(struct terminal *terminal, const struct series *series)
{
    const struct distribution *times = &series->measures[MEASURE_FRAME];
    size_t room = terminal->width ? MIN(terminal->width - MARGIN, MOST_COLUMNS) : MOST_COLUMNS;
    size_t count = MIN(series->rows.count, room);
    double top_ms = fmin(times->max, HIGHEST * times->p50);
    struct column columns[MOST_COLUMNS] = {0};

    if (times->count < 2 || top_ms <= 0)
        return;
    for (size_t i = 0; i < series->rows.count; i++) {
        struct column *column = &columns[i * count / series->rows.count];
        if (series->rows.items[i].is_loading)
            continue;
        column->ms = fmax(column->ms, (double)series->rows.items[i].ms[MEASURE_FRAME]);
        column->is_slow |= series->rows.items[i].slow;
    }
    for (int row = ROWS; row-- > 0;) {
        terminal_print(terminal, STYLE_DIM, "%*s │", MARGIN - 2,
                       row == ROWS - 1 ? words_ms(top_ms).text
                       : row           ? ""
                                       : "0");
        write_row(terminal, columns, count, row, top_ms);
    }
    terminal_print(terminal, STYLE_DIM, "%*s  %-8" PRIu64 "%*" PRIu64, MARGIN - 2, "frame",
                   series->rows.items->frame->number, (int)MAX(count, 16) - 8,
                   vec_last(&series->rows)->frame->number);
    terminal_end_line(terminal);
}
