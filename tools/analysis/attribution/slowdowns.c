#include "analysis/attribution/slowdowns.h"

#include <math.h>

#include "analysis/attribution/slowdown_end.h"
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
        .first_level_row = &rows[rise->high],
        .last_level_row = &rows[rise->high_end - 1],
        .is_creep = rise->is_creep,
        .blame = {series, &rows[rise->high], MEASURE_FRAME, rise->during_ms,
                  .usual_ms = rise->usual_ms},
    };
    frame_set slow = {0}, usual = {0};

    frame_set_spread(&usual, &rows[rise->before], rise->before_end - rise->before, MOST_FRAMES);
    if (usual.count)
        frame_set_spread(&slow, &rows[rise->high], rise->high_end - rise->high, MOST_FRAMES);
    if (slow.count)
        slowdown.blame.row = slow.items[slow.count / 2];
    blame_frames(blamer, &slowdown.blame, &slow, &usual);
    slowdown.blame.confidence *= fmin(rise->significance / SURE_SIGNIFICANCE, 1);
    slowdown_end_follow(&slowdown, blamer->analysis, &rows[rise->before], &rows[rise->before_end]);
    vec_finish(&slow);
    vec_finish(&usual);
    return slowdown;
}

static bool is_in_any(const slowdown_list *slowdowns, const struct frame_row *row)
{
    vec_foreach (slowdown, slowdowns) {
        if (row >= slowdown->first_row && row <= slowdown->last_row)
            return true;
    }
    return false;
}

static int compare_slowdowns(const void *a, const void *b)
{
    return COMPARE(((const struct slowdown *)a)->first_row,
                   ((const struct slowdown *)b)->first_row);
}

void slowdowns_find(slowdown_list *slowdowns, struct blamer *blamer, const struct series *series)
{
    const struct frame_row *rows = series->all.items;
    struct scope scope = blamer->analysis->scope;
    rise_list rises = {0};
    size_t kept = 0;

    levels_find_rises(&rises, series);
    vec_foreach (rise, &rises) {
        if (rows[rise->first].begin_ns >= scope.window.end_ns)
            break;
        vec_push(slowdowns, explain(blamer, series, rise));
    }

    /* Where the frames stay slow after a cause has ended, another has taken over. */
    for (size_t i = 0, count = slowdowns->count; i < count; i++) {
        struct level_rise rest = rises.items[i];

        if (levels_narrow(&rest, series, (size_t)(slowdowns->items[i].last_row + 1 - rows)) &&
            !is_in_any(slowdowns, &rows[(rest.first + rest.end) / 2]))
            vec_push(slowdowns, explain(blamer, series, &rest));
    }

    vec_sort(slowdowns, compare_slowdowns);
    vec_foreach (slowdown, slowdowns) {
        if (scope_overlaps(scope, slowdown->first_row->begin_ns, slowdown->last_row->end_ns))
            slowdowns->items[kept++] = *slowdown;
    }
    slowdowns->count = kept;
    vec_finish(&rises);
}
