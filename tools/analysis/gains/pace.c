#include "analysis/gains/pace.h"

#include <math.h>

#include "analysis/frames/series.h"
#include "analysis/summary/pacing.h"

#define MOST_FRAMES 128
/* Of a period. */
#define TOLERANCE 0.1

static struct pace pace_of(const struct series *series)
{
    struct pace pace = {series->pacer, series->measures[MEASURE_FRAME].p50};

    /* Even work looks paced by any wait, but vsync also makes up for a late frame. */
    if (!series->pacer || !(series->pacer == PACER_DISPLAY ? series->keeps_time : series->is_paced))
        return (struct pace){0};
    if (series->pacer == PACER_DISPLAY)
        pace.period_ms = fmin(pace.period_ms, series->display.refresh_ms);
    return pace;
}

/* In a slowdown the pacer has nothing to do, so it shows only before one. */
struct pace pace_find(struct analysis *analysis, const struct process_report *process)
{
    struct series before = *process->series.items;
    struct verdict verdict = {0};
    struct pacing pacing = {0};
    struct path path = {0};

    if (!process->slowdowns.count || process->slowdowns.items->first_row <= before.rows.items)
        return pace_of(&before);

    size_t end = (size_t)(process->slowdowns.items->first_row - before.rows.items);
    before.rows.count = MIN(end, MOST_FRAMES);
    before.rows.items += end - before.rows.count;
    before.pacer = PACER_NONE;
    series_summarise(&before);
    vec_foreach (row, &before.rows) {
        if (frame_is_ordinary(row)) {
            series_path(&path, analysis, &before, row, MEASURE_FRAME);
            pacing_add_frame(&pacing, analysis, &before, row, &path);
        }
    }
    path_finish(&path);
    pacing_conclude(&pacing, analysis, &before, &verdict);
    return pace_of(&before);
}

bool pace_holds(struct pace pace, double ms)
{
    return ms < (1 + TOLERANCE) * pace.period_ms;
}

double pace_apply(struct pace pace, double recorded_ms, double work_ms)
{
    if (pace_holds(pace, recorded_ms))
        return recorded_ms;
    /* Where vsync held a late frame for a whole refresh, it would do so again. */
    if (pace.pacer == PACER_DISPLAY &&
        fabs(remainder(recorded_ms, pace.period_ms)) < TOLERANCE * pace.period_ms)
        work_ms = ceil(work_ms / pace.period_ms) * pace.period_ms;
    return fmax(work_ms, pace.period_ms);
}
