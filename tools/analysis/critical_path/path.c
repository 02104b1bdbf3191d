#include "analysis/critical_path/path.h"

#include "util/alloc.h"
#include "util/time.h"

/* No program keeps more in flight. */
#define HORIZON_FRAMES 4
#define HORIZON_NS (250 * NS_PER_MS)

void path_finish(struct path *path)
{
    vec_finish(&path->steps);
    vec_finish(&path->shared);
}

static bool continues(const struct step *later, const struct step *step)
{
    return executor_equals(later->executor, step->executor) && later->slice == step->slice &&
           later->state == step->state && later->about == step->about &&
           later->kind == step->kind && later->cause == step->cause;
}

static void extend(step_list *steps, struct analysis *analysis, struct point *at, int64_t floor_ns)
{
    struct step step = walk_back(analysis, at, floor_ns);

    if (steps->count && continues(vec_last(steps), &step))
        vec_last(steps)->begin_ns = step.begin_ns;
    else
        vec_push(steps, step);
}

void path_between(struct path *path, struct analysis *analysis, struct point from, struct point to,
                  int64_t horizon_ns)
{
    path->steps.count = path->shared.count = 0;
    while (MAX(from.time_ns, to.time_ns) > horizon_ns) {
        if (from.time_ns > to.time_ns)
            extend(&path->shared, analysis, &from, MAX(to.time_ns, horizon_ns));
        else if (to.time_ns > from.time_ns)
            extend(&path->steps, analysis, &to, MAX(from.time_ns, horizon_ns));
        else if (from.thread != to.thread || from.batch != to.batch)
            extend(&path->steps, analysis, &to, horizon_ns);
        else
            break;
    }
}

void path_since(struct path *path, struct analysis *analysis, int64_t begin_ns, struct point to)
{
    path->steps.count = path->shared.count = 0;
    while (to.time_ns > begin_ns)
        extend(&path->steps, analysis, &to, begin_ns);
}

static struct point end_of(const struct lookup *lookup, const struct frame_row *row,
                           enum measure measure)
{
    slice_id batch = lookup_last_batch(lookup, row->frame->present);
    int64_t drawn_ns = lookup_slice(lookup, batch)->end_ns;

    if (measure != MEASURE_FRAME && drawn_ns > row->end_ns)
        return (struct point){.time_ns = drawn_ns, .batch = batch};
    return (struct point){.time_ns = row->end_ns, .thread = row->frame->thread};
}

void series_path(struct path *path, struct analysis *analysis, const struct series *series,
                 const struct frame_row *row, enum measure measure)
{
    struct point end = end_of(analysis->lookup, row, measure);
    size_t back = MIN((size_t)(row - series->all.items), HORIZON_FRAMES);

    if (row->frame->present)
        path_between(path, analysis, end_of(analysis->lookup, row - 1, measure), end,
                     MAX((row - back)->begin_ns, row->begin_ns - HORIZON_NS));
    else
        path_since(path, analysis, row->begin_ns, end);
}
