#include "analysis/legs.h"

#include "analysis/rankings.h"

/* Of a frame's time. */
#define LEAST_LEG_SHARE 0.01

#define LEAST_PREEMPTED_SHARE 0.25

struct joined {
    struct leg leg;
    const struct step *longest;
    int64_t preempted_ns;
    struct costs costs;
};

static int64_t length_of(const struct step *step)
{
    return step->end_ns - step->begin_ns;
}

/* Work that is often preempted is shown as that work. */
static int64_t weight_of(const struct step *step)
{
    return step->cause == CAUSE_PREEMPTED ? length_of(step) / 10 : length_of(step);
}

static bool can_join(const struct joined *joined, const struct step *step, int64_t least_ns)
{
    const struct step *longest = joined->longest;

    if (!longest || !place_equals(step->place, longest->place))
        return false;
    return weight_of(step) < least_ns || joined->leg.end_ns - joined->leg.begin_ns < least_ns ||
           (step->cause == longest->cause && (step->about || step->slice == longest->slice) &&
            step->about == longest->about);
}

static const char *find_activity(struct walker *walker, const struct joined *joined)
{
    const struct step *step = joined->longest;
    const char *activity = step_activity(walker, step);
    struct ranking owners = {0};

    if (step->about && step->cause != CAUSE_PREEMPTED)
        return lookup_text(&walker->lookup, step->about);
    if (step->cause == CAUSE_PREEMPTED || (step->slice && step->kind != STEP_BATCH))
        return activity;

    ranking_of_costs(&owners, walker, &joined->costs);
    vec_foreach (owner, &owners.items) {
        if (owner->name && owner->cause == step->cause) {
            activity = lookup_text(&walker->lookup, owner->name);
            break;
        }
    }
    ranking_finish(&owners);
    return activity;
}

static void end_leg(leg_list *legs, struct walker *walker, struct joined *joined)
{
    if (joined->longest) {
        double preempted_share =
            (double)joined->preempted_ns / (double)(joined->leg.end_ns - joined->leg.begin_ns);

        joined->leg.place = joined->longest->place;
        joined->leg.cause = joined->longest->cause;
        joined->leg.slice = joined->longest->slice;
        joined->leg.inferred = joined->longest->inferred;
        joined->leg.activity = find_activity(walker, joined);
        if (joined->leg.cause != CAUSE_PREEMPTED && preempted_share >= LEAST_PREEMPTED_SHARE)
            joined->leg.activity = lookup_text(
                &walker->lookup,
                strtab_printf(&walker->lookup.timeline->strings, "%s (%.0f%% preempted)",
                              joined->leg.activity, 100 * preempted_share));
        vec_push(legs, joined->leg);
    }
    costs_finish(&joined->costs);
    joined->longest = NULL;
    joined->preempted_ns = 0;
}

void legs_of_path(leg_list *legs, struct walker *walker, const struct path *path, int64_t least_ns)
{
    struct joined joined = {0};

    legs->count = 0;
    for (size_t i = path->steps.count; i-- > 0;) {
        const struct step *step = &path->steps.items[i];

        if (!can_join(&joined, step, least_ns)) {
            end_leg(legs, walker, &joined);
            joined.leg.begin_ns = step->begin_ns;
        }
        joined.preempted_ns += step->cause == CAUSE_PREEMPTED ? length_of(step) : 0;
        if (!joined.longest || weight_of(step) > weight_of(joined.longest))
            joined.longest = step;
        joined.leg.end_ns = step->end_ns;
        costs_add_step(&joined.costs, walker, step, 1);
    }
    end_leg(legs, walker, &joined);
}

void legs_of_frame(leg_list *legs, struct walker *walker, const struct series *series,
                   const struct frame_row *row, enum measure measure)
{
    struct path path = {0};

    if (frame_has_path(row))
        series_path(&path, walker, series, row, measure);
    legs_of_path(legs, walker, &path,
                 (int64_t)(LEAST_LEG_SHARE * (double)(row->end_ns - row->begin_ns)));
    path_finish(&path);
}
