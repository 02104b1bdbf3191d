#include "analysis/gains/pace.h"

#include <math.h>

#include "analysis/frames/series.h"
#include "analysis/summary/pacing.h"

#define MOST_FRAMES 128
/* Of a period. */
#define TOLERANCE 0.1

static bool has_vsync(const struct lookup *lookup, const struct series *series)
{
    const struct arg *mode =
        timeline_find_arg(lookup->timeline, vec_last(&series->rows)->frame->slice, "present_mode");
    const char *name = mode ? lookup_text(lookup, (string_id)mode->value) : "";

    return !strcmp(name, "FIFO") || !strcmp(name, "FIFO_RELAXED");
}

static struct pace pace_of(const struct lookup *lookup, const struct series *series)
{
    double usual_ms = series->measures[MEASURE_FRAME].p50, refresh_ms = series->display.refresh_ms;

    /* Even work looks paced by any wait, but vsync also makes up for a late frame. */
    if (series->pacer == PACER_DISPLAY && series->keeps_time)
        return (struct pace){PACER_DISPLAY, fmin(usual_ms, refresh_ms)};
    if (series->pacer > PACER_DISPLAY && series->is_paced)
        return (struct pace){series->pacer, usual_ms};
    if (usual_ms > (1 - TOLERANCE) * refresh_ms && has_vsync(lookup, series))
        return (struct pace){PACER_DISPLAY, refresh_ms};
    return (struct pace){0};
}

/* In a slowdown the pacer has nothing to do, so it shows only before one. */
struct pace pace_find(struct analysis *analysis, const struct process_report *process)
{
    struct series before = *process->series.items;
    struct verdict verdict = {0};
    struct pacing pacing = {0};
    struct path path = {0};

    if (!process->slowdowns.count || process->slowdowns.items->first_row <= before.rows.items)
        return pace_of(analysis->lookup, &before);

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
    return pace_of(analysis->lookup, &before);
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
