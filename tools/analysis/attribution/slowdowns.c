#include "analysis/attribution/slowdowns.h"

#include <math.h>

#include "analysis/frames/levels.h"
#include "util/time.h"

#define MOST_FRAMES 64
/* Enough at a time that a culprit of a millisecond has several samples in them. */
#define FOLLOWED_FRAMES 10
/* In standard errors. Frames wander by themselves, so it takes this many for a rise to be sure. */
#define SURE_SIGNIFICANCE 10

/* The mean time in the function, of the frames in [first, end) that have their events. NAN if there
 * are none. */
static double sampled_ms(const struct analysis *analysis, const struct hitch *blame,
                         string_id function, const struct frame_row *first,
                         const struct frame_row *end)
{
    const struct profile *profile = &analysis->timeline->profile;
    const struct pools *pools = &analysis->graph->pools;
    double ns = 0, count = 0;

    for (const struct frame_row *row = first; row < end; row++) {
        if (row->is_omitted)
            continue;
        count++;
        for (thread_id thread = pool_of(pools, blame->executor.thread); thread;
             thread = pools->threads[thread].next) {
            struct sample_range samples =
                profile_samples(profile, thread, row->begin_ns, row->end_ns);

            for (const struct sample *sample = samples.items; samples.count--; sample++)
                ns += stack_has_name(profile, sample->stack, function) ? sample->weight_ns : 0;
        }
    }
    return count > 0 ? ns / count / NS_PER_MS : (double)NAN;
}

/* The frames also get shorter where another cause ends. So a slowdown lasts as long as its culprit
 * keeps over half of what it gained. */
static void follow_culprit(const struct analysis *analysis, struct slowdown *slowdown,
                           const struct frame_row *before)
{
    const struct hitch *blame = &slowdown->blame;
    const row_list *rows = &blame->series->all;
    stack_id stack = report_culprit_stack(analysis->report, blame);

    if (blame->cause != CAUSE_CPU || !stack || blame->condition)
        return;

    string_id function = profile_frame(&analysis->report->stacks, stack)->name;
    const struct frame_row *first = slowdown->first_row, *at = slowdown->last_row + 1;
    const struct frame_row *end =
        rows->items + rows_stretch_end(rows, (size_t)(first - rows->items));
    double usual_ms =
        sampled_ms(analysis, blame, function, first - MIN(first - before, MOST_FRAMES), first);
    double during_ms = sampled_ms(analysis, blame, function, at - MIN(at - first, MOST_FRAMES), at);

    /* Its own time must tell the two levels apart. */
    if (!(during_ms - usual_ms >= blame->culprit_ms / 2))
        return;
    while (at < end) {
        const struct frame_row *next = at + MIN(end - at, FOLLOWED_FRAMES);
        double ms = sampled_ms(analysis, blame, function, at, next);

        if (ms < (usual_ms + during_ms) / 2)
            break;
        if (!isnan(ms))
            slowdown->last_row = next - 1;
        at = next;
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

    frame_set_spread(&usual, &rows[rise->before], rise->first - rise->before, MOST_FRAMES);
    if (usual.count)
        frame_set_spread(&slow, &rows[rise->high], rise->high_end - rise->high, MOST_FRAMES);
    if (slow.count)
        slowdown.blame.row = slow.items[slow.count / 2];
    blame_frames(blamer, &slowdown.blame, &slow, &usual);
    slowdown.blame.confidence *= fmin(rise->significance / SURE_SIGNIFICANCE, 1);
    follow_culprit(blamer->analysis, &slowdown, &rows[rise->before]);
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
