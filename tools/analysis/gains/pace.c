#include "analysis/gains/pace.h"

#include <math.h>

#include "analysis/base/statistics.h"
#include "analysis/frames/series.h"
#include "analysis/summary/pacing.h"

#define STRETCH_FRAMES 64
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

static row_list fastest_stretch(const row_list *rows)
{
    row_list fastest = *rows;
    number_list times_ms = {0};
    double least_ms = HUGE_VAL;

    for (size_t first = 0; first + STRETCH_FRAMES <= rows->count; first += STRETCH_FRAMES / 4) {
        times_ms.count = 0;
        for (size_t i = first; i < first + STRETCH_FRAMES && frame_is_in_play(&rows->items[i]); i++)
            vec_push(&times_ms, (double)rows->items[i].ms[MEASURE_FRAME]);
        numbers_sort(&times_ms);
        if (times_ms.count == STRETCH_FRAMES && numbers_quantile(&times_ms, 0.9) < least_ms) {
            least_ms = numbers_quantile(&times_ms, 0.9);
            fastest = (row_list){.items = rows->items + first, .count = STRETCH_FRAMES};
        }
    }
    vec_finish(&times_ms);
    return fastest;
}

/* The last of those before a slowdown, or else the fastest stretch of play. */
static row_list fast_frames(const struct process_report *process)
{
    const row_list *rows = &process->series.items->rows;

    if (!process->slowdowns.count || process->slowdowns.items->first_row <= rows->items)
        return fastest_stretch(rows);

    size_t end = (size_t)(process->slowdowns.items->first_row - rows->items);
    size_t count = MIN(end, 2 * STRETCH_FRAMES);
    return (row_list){.items = rows->items + end - count, .count = count};
}

/* A pacer has nothing to do in slow frames, so it may show only where the game is fastest. */
struct pace pace_find(struct analysis *analysis, const struct process_report *process)
{
    struct series part = *process->series.items;
    struct pace whole = pace_of(analysis->lookup, &part);
    struct verdict verdict = {0};
    struct pacing pacing = {0};
    struct path path = {0};

    if (whole.pacer && !process->slowdowns.count)
        return whole;

    part.rows = fast_frames(process);
    part.pacer = PACER_NONE;
    series_summarise(&part);
    vec_foreach (row, &part.rows) {
        if (frame_is_ordinary(row)) {
            series_path(&path, analysis, &part, row, MEASURE_FRAME);
            pacing_add_frame(&pacing, analysis, &part, row, &path);
        }
    }
    path_finish(&path);
    pacing_conclude(&pacing, analysis, &part, &verdict);
    return pace_of(analysis->lookup, &part);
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
