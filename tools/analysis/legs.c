#include "analysis/legs.h"

#include "analysis/rankings.h"
#include "analysis/vote.h"

/* Of a frame's time. */
#define LEAST_LEG_SHARE 0.01

/* Of a leg's time. */
#define LEAST_PREEMPTED_SHARE 0.25
#define LEAST_NAMED_SHARE 0.25

/* Stands in a vote for the time outside any call. No string has this id. */
#define OWN_TIME UINT32_MAX

/* Steps in a row, which it borrows from a path: the latest first. */
struct joined {
    const struct step *items, *longest;
    size_t count;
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

static struct span span_of(const struct joined *joined)
{
    return (struct span){joined->items[joined->count - 1].begin_ns, joined->items->end_ns};
}

static bool can_join(const struct joined *joined, const struct step *step, int64_t least_ns)
{
    const struct step *longest = joined->longest;

    if (!longest || !place_equals(step->place, longest->place))
        return false;

    struct span span = span_of(joined);
    return weight_of(step) < least_ns || span.end_ns - span.begin_ns < least_ns ||
           (step->cause == longest->cause && (step->about || step->slice == longest->slice) &&
            step->about == longest->about);
}

/* Polls in a row are one slice, and the program may have worked between them. */
static bool is_in_call(const struct lookup *lookup, const struct step *step)
{
    const struct slice *call = lookup_slice(lookup, step->slice);
    const struct arg *inside_ns =
        call->role == ROLE_POLL ? timeline_find_arg(lookup->timeline, step->slice, "inside_ns")
                                : NULL;

    return step->slice && step->kind != STEP_BATCH &&
           (!inside_ns || inside_ns->value >= (uint64_t)(call->end_ns - call->begin_ns) / 2);
}

static uint32_t subject_of(const struct lookup *lookup, const struct step *step)
{
    string_id call = is_in_call(lookup, step) ? lookup_slice(lookup, step->slice)->name : 0;

    return step->about ? step->about : call ? call : OWN_TIME;
}

static struct step outside_call(const struct step *step)
{
    struct step own = *step;

    own.slice = step->kind == STEP_BATCH ? step->slice : 0;
    return own;
}

/* The innermost function or label that holds half of the time, with all that it calls. */
static string_id find_common_caller(struct walker *walker, const struct costs *costs,
                                    enum cause cause, double named_ms)
{
    const struct profile *profile = &walker->lookup.timeline->profile;
    struct ranking totals = {0};
    struct vote innermost = {0};
    struct map seen = {0}; /* by name: the last cost that has it, which recursion repeats */

    for (uint32_t i = 0; i < costs->items.count; i++) {
        const struct cost *cost = &costs->items.items[i];
        for (stack_id at = cost->stack; at && cost->cause == cause;
             at = profile_caller(profile, at)) {
            string_id name = profile_frame(profile, at)->name;
            if (map_get(&seen, name, 0) != i + 1)
                ranking_add(&totals, (struct ranked){name, .ms = cost->ns / NS_PER_MS});
            map_put(&seen, name, 0, i + 1);
        }
    }
    vec_foreach (total, &totals.items)
        map_put(&seen, total->name, 1, total->ms >= named_ms / 2);
    vec_foreach (cost, &costs->items) {
        stack_id at = cost->cause == cause ? functions_owner(&walker->functions, cost->stack) : 0;
        while (at && !map_get(&seen, profile_frame(profile, at)->name, 1))
            at = profile_caller(profile, at);
        if (at && !(functions_traits(&walker->functions, at) & TRAIT_GENERIC))
            vote_add(&innermost, profile_frame(profile, at)->name, (int64_t)cost->ns);
    }
    map_finish(&seen);
    ranking_finish(&totals);
    return vote_finish(&innermost, 0);
}

/* Of the time outside calls. Gives 0 if too little of it has a stack to speak for the rest. */
static string_id find_function(struct walker *walker, const struct joined *joined, enum cause cause)
{
    struct costs costs = {0};
    struct ranking owners = {0};
    struct ranked first = {0};
    double all_ms = 0, named_ms = 0;

    vec_foreach (step, joined) {
        struct step own = outside_call(step);
        if (step->cause == cause && subject_of(&walker->lookup, step) == OWN_TIME) {
            costs_add_step(&costs, walker, &own, 1);
            all_ms += (double)length_of(step) / NS_PER_MS;
        }
    }
    ranking_of_costs(&owners, walker, &costs);
    vec_foreach (owner, &owners.items) {
        if (owner->name && owner->cause == cause) {
            first = first.name ? first : *owner;
            named_ms += owner->ms;
        }
    }

    string_id name =
        first.ms < named_ms / 2 ? find_common_caller(walker, &costs, cause, named_ms) : 0;
    ranking_finish(&owners);
    costs_finish(&costs);
    return named_ms < LEAST_NAMED_SHARE * all_ms ? 0 : name ? name : first.name;
}

/* The longest step of the cause, and within that of the subject, that hold the most time. */
static const struct step *find_typical(const struct lookup *lookup, const struct joined *joined)
{
    int64_t weights[CAUSE_COUNT] = {0};
    enum cause cause = joined->longest->cause;
    const struct step *typical = NULL;
    struct vote subjects = {0};

    if (joined->count == 1)
        return joined->longest;
    vec_foreach (step, joined) {
        weights[step->cause] += weight_of(step);
        cause = weights[step->cause] > weights[cause] ? step->cause : cause;
    }
    vec_foreach (step, joined) {
        if (step->cause == cause)
            vote_add(&subjects, subject_of(lookup, step), length_of(step));
    }

    uint32_t subject = vote_finish(&subjects, 0);
    vec_foreach (step, joined) {
        if (step->cause == cause && subject_of(lookup, step) == subject &&
            (!typical || length_of(step) > length_of(typical)))
            typical = step;
    }
    return typical ? typical : joined->longest;
}

static const char *find_activity(struct walker *walker, const struct joined *joined,
                                 const struct step *typical)
{
    if (typical->cause == CAUSE_PREEMPTED)
        return step_activity(walker, typical);
    if (typical->about)
        return lookup_text(&walker->lookup, typical->about);
    if (is_in_call(&walker->lookup, typical))
        return step_activity(walker, typical);

    struct step own = outside_call(typical);
    string_id function = find_function(walker, joined, typical->cause);
    return function ? lookup_text(&walker->lookup, function) : step_activity(walker, &own);
}

static void add_leg(leg_list *legs, struct walker *walker, const struct joined *joined)
{
    const struct step *typical = find_typical(&walker->lookup, joined);
    struct span span = span_of(joined);
    struct leg leg = {
        .begin_ns = span.begin_ns,
        .end_ns = span.end_ns,
        .place = typical->place,
        .cause = typical->cause,
        .slice = typical->slice,
        .activity = find_activity(walker, joined, typical),
        .inferred = typical->inferred,
    };
    int64_t preempted_ns = 0;

    vec_foreach (step, joined)
        preempted_ns += step->cause == CAUSE_PREEMPTED ? length_of(step) : 0;

    double preempted_share = (double)preempted_ns / (double)(leg.end_ns - leg.begin_ns);
    if (leg.cause != CAUSE_PREEMPTED && preempted_share >= LEAST_PREEMPTED_SHARE)
        leg.activity =
            lookup_text(&walker->lookup,
                        strtab_printf(&walker->lookup.timeline->strings, "%s (%.0f%% preempted)",
                                      leg.activity, 100 * preempted_share));
    vec_push(legs, leg);
}

void legs_of_path(leg_list *legs, struct walker *walker, const struct path *path, int64_t least_ns)
{
    struct joined joined = {0};

    legs->count = 0;
    for (size_t i = path->steps.count; i-- > 0;) {
        const struct step *step = &path->steps.items[i];

        if (!can_join(&joined, step, least_ns)) {
            if (joined.count)
                add_leg(legs, walker, &joined);
            joined = (struct joined){step, step, 0};
        }
        if (weight_of(step) > weight_of(joined.longest))
            joined.longest = step;
        joined.items = step;
        joined.count++;
    }
    if (joined.count)
        add_leg(legs, walker, &joined);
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
