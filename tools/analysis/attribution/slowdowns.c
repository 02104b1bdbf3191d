#include "analysis/attribution/slowdowns.h"

#include <math.h>

#include "analysis/frames/levels.h"

#define MOST_FRAMES 64
/* In standard errors. Frames wander by themselves, so it takes this many for a rise to be sure. */
#define SURE_SIGNIFICANCE 10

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

    frame_set_spread(&usual, &rows[rise->before], rise->first - rise->before, MOST_FRAMES);
    if (usual.count)
        frame_set_spread(&slow, &rows[rise->high], rise->high_end - rise->high, MOST_FRAMES);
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
