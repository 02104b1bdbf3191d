#include "analysis/path.h"

#include "util/alloc.h"

void path_finish(struct path *path)
{
    vec_finish(&path->steps);
    vec_finish(&path->shared);
}

static bool continues(const struct step *later, const struct step *step)
{
    return place_equals(later->place, step->place) && later->slice == step->slice &&
           later->state == step->state && later->about == step->about &&
           later->kind == step->kind && later->cause == step->cause;
}

static void extend(step_list *steps, struct walker *walker, struct point *at, int64_t floor_ns)
{
    struct step step = walk_back(walker, at, floor_ns);

    if (steps->count && continues(vec_last(steps), &step))
        vec_last(steps)->begin_ns = step.begin_ns;
    else
        vec_push(steps, step);
}

void path_between(struct path *path, struct walker *walker, struct point from, struct point to,
                  int64_t horizon_ns)
{
    path->steps.count = path->shared.count = 0;
    while (MAX(from.time_ns, to.time_ns) > horizon_ns) {
        if (from.time_ns > to.time_ns)
            extend(&path->shared, walker, &from, MAX(to.time_ns, horizon_ns));
        else if (to.time_ns > from.time_ns)
            extend(&path->steps, walker, &to, MAX(from.time_ns, horizon_ns));
        else if (from.thread != to.thread || from.batch != to.batch)
            extend(&path->steps, walker, &to, horizon_ns);
        else
            break;
    }
}

void path_since(struct path *path, struct walker *walker, int64_t begin_ns, struct point to)
{
    path->steps.count = path->shared.count = 0;
    while (to.time_ns > begin_ns)
        extend(&path->steps, walker, &to, begin_ns);
}
