#include "analysis/attribution/slowdowns.h"

#include <math.h>

#include "analysis/frames/levels.h"

#define MOST_FRAMES 64
/* In standard errors. Frames wander by themselves, so it takes this many for a rise to be sure. */
#define SURE_SIGNIFICANCE 10

/* Spread over those that are no hitches, and whose events are there. */
static void choose_frames(frame_set *chosen, const struct series *series, size_t first, size_t end)
{
    size_t count = 0, seen = 0;

    for (size_t i = first; i < end; i++)
        count += frame_is_ordinary(&series->all.items[i]);
    for (size_t i = first; i < end; i++) {
        if (frame_is_ordinary(&series->all.items[i]) &&
            seen++ * MOST_FRAMES >= chosen->count * count)
            vec_push(chosen, &series->all.items[i]);
    }
}

static struct slowdown explain(struct blamer *blamer, const struct series *series,
                               const struct level_rise *rise)
{
    const struct frame_row *rows = series->all.items;
    struct slowdown slowdown = {
        .first_row = &rows[rise->first],
        .last_row = &rows[rise->end - 1],
        .is_creep = rise->is_creep,
        .blame = {series, &rows[rise->high], MEASURE_FRAME, rise->during_ms,
                  .usual_ms = rise->usual_ms},
    };
    frame_set slow = {0}, usual = {0};

    choose_frames(&usual, series, rise->before, rise->first);
    if (usual.count)
        choose_frames(&slow, series, rise->high, rise->high_end);
    if (slow.count)
        slowdown.blame.row = slow.items[slow.count / 2];
    blame_frames(blamer, &slowdown.blame, &slow, &usual);
    slowdown.blame.confidence *= fmin(rise->significance / SURE_SIGNIFICANCE, 1);
    vec_finish(&slow);
    vec_finish(&usual);
    return slowdown;
}

void slowdowns_find(slowdown_list *slowdowns, struct blamer *blamer, const struct series *series)
{
    rise_list rises = {0};

    levels_find_rises(&rises, series);
    vec_foreach (rise, &rises) {
        if (scope_overlaps(blamer->analysis->scope, series->all.items[rise->first].begin_ns,
                           series->all.items[rise->end - 1].end_ns))
            vec_push(slowdowns, explain(blamer, series, rise));
    }
    vec_finish(&rises);
}
