#include "analysis/attribution/culprit.h"

#include "util/alloc.h"

/* Of the largest difference that any function holds. */
#define MIN_SHARE 0.6
#define MIN_NEWS_SHARE 0.4
/* Two functions explain the same if the smaller amount is this much of the larger. */
#define SAME_SHARE 0.8
/* A function is unusual if an ordinary frame spends less than this much of its extra time in it. */
#define UNUSUAL_SHARE 0.02
/* Of a usual frame. */
#define BUSY_SHARE 0.1
#define LEAST_SIGHTINGS 3
#define MIN_OTHER_SAMPLES 3
#define DISPATCH_SHARE 0.03

void call_counts_init(struct call_counts *counts, const struct profile *profile)
{
    uint32_t *samples = xcalloc(profile->stacks.count, sizeof(*samples));

    *counts = (struct call_counts){0};
    vec_foreach (sample, &profile->samples)
        samples[sample->stack]++;
    for (stack_id stack = (stack_id)profile->stacks.count - 1; stack; stack--) {
        stack_id caller = profile_caller(profile, stack);
        const struct stack_frame *above = profile_frame(profile, caller);
        uint64_t function = function_key(profile, stack);

        samples[caller] += samples[stack];
        if (!samples[stack] || !caller || above->kind == FRAME_CUT ||
            function == function_key(profile, caller))
            continue;
        map_put(&counts->samples, function, 0,
                map_get(&counts->samples, function, 0) + samples[stack]);
        map_put(&counts->samples, function, above->name,
                map_get(&counts->samples, function, above->name) + samples[stack]);
    }
    free(samples);
}

void call_counts_finish(struct call_counts *counts)
{
    map_finish(&counts->samples);
}

/* Amounts include callees. */
struct function_time {
    double extra_ns, usual_ns;
    double clock_ns; /* of the extra time, in reading a clock */
    size_t visit;    /* keeps a recursive function from counting twice */
};

struct search {
    struct functions *functions;
    const struct profile *profile;
    const struct call_counts *counts;
    const struct map *sightings;
    VEC(struct function_time) times;
    struct map ids;
    size_t visit;
    double largest_ns, usual_frame_ns;
};

static struct function_time *time_of(struct search *search, stack_id stack)
{
    uint64_t function = function_key(search->profile, stack);
    uint32_t id = map_get(&search->ids, function, 0);

    if (!id) {
        vec_push(&search->times, (struct function_time){0});
        id = (uint32_t)search->times.count;
        map_put(&search->ids, function, 0, id);
    }
    return &search->times.items[id - 1];
}

static void count_stack(struct search *search, stack_id stack, double extra_ns, double usual_ns)
{
    bool in_clock = false;

    search->visit++;
    for (; stack; stack = profile_caller(search->profile, stack)) {
        struct function_time *time = time_of(search, stack);

        in_clock |= functions_traits(search->functions, stack) & TRAIT_CLOCK;
        if (time->visit != search->visit)
            *time =
                (struct function_time){time->extra_ns + extra_ns, time->usual_ns + usual_ns,
                                       time->clock_ns + (in_clock ? extra_ns : 0), search->visit};
    }
}

static bool is_generic(struct search *search, stack_id stack)
{
    return functions_traits(search->functions, stack) & TRAIT_GENERIC;
}

static bool is_unusual(struct search *search, stack_id stack)
{
    const struct function_time *time = time_of(search, stack);

    return time->usual_ns <= UNUSUAL_SHARE * time->extra_ns;
}

/* One that is around in usual frames, however little it costs there, is no news. */
static bool is_news(struct search *search, stack_id stack)
{
    return is_unusual(search, stack) &&
           map_get(search->sightings, function_key(search->profile, stack), 0) < LEAST_SIGHTINGS;
}

static bool is_candidate(struct search *search, stack_id stack)
{
    return !is_generic(search, stack) &&
           time_of(search, stack)->extra_ns >=
               (is_news(search, stack) ? MIN_NEWS_SHARE : MIN_SHARE) * search->largest_ns;
}

static void find_largest(struct search *search, const struct costs *extra)
{
    vec_foreach (cost, &extra->items) {
        for (stack_id at = cost->stack; at; at = profile_caller(search->profile, at)) {
            if (!is_generic(search, at))
                search->largest_ns = MAX(search->largest_ns, time_of(search, at)->extra_ns);
        }
    }
}

/* The stack that goes through the most candidates. */
static stack_id find_spine(struct search *search, const struct costs *extra)
{
    const struct cost *best = NULL;
    size_t best_count = 0;

    vec_foreach (cost, &extra->items) {
        size_t count = 0;
        if (!cost->stack || cost->ns <= 0)
            continue;

        search->visit++;
        for (stack_id at = cost->stack; at; at = profile_caller(search->profile, at)) {
            count += is_candidate(search, at) && time_of(search, at)->visit != search->visit;
            time_of(search, at)->visit = search->visit;
        }
        if (!best || count > best_count || (count == best_count && cost->ns > best->ns)) {
            best = cost;
            best_count = count;
        }
    }
    return best ? best->stack : 0;
}

/* The innermost candidate from `stack` outwards, or 0. */
static stack_id next_candidate(struct search *search, stack_id stack)
{
    while (stack && !is_candidate(search, stack))
        stack = profile_caller(search->profile, stack);
    return stack;
}

static stack_id candidate_above(struct search *search, stack_id stack)
{
    uint64_t function = function_key(search->profile, stack);

    while (stack && function_key(search->profile, stack) == function)
        stack = next_candidate(search, profile_caller(search->profile, stack));
    return stack;
}

/* A thread's entry holds all that the thread does, and so explains nothing. */
static bool is_entry(struct search *search, stack_id stack)
{
    for (stack_id at = stack; (at = profile_caller(search->profile, at));) {
        if (!is_generic(search, at) || profile_frame(search->profile, at)->kind == FRAME_CUT)
            return false;
    }
    return profile_frame(search->profile, stack)->binary;
}

/* Whether `caller` does little but call the function. One that also calls other things, at other
 * times, merely dispatches. */
static bool is_wrapped_by(const struct search *search, stack_id stack, stack_id caller,
                          double share_now)
{
    const struct map *samples = &search->counts->samples;

    return map_get(samples, function_key(search->profile, stack),
                   profile_frame(search->profile, caller)->name) >=
           (share_now - DISPATCH_SHARE) *
               map_get(samples, function_key(search->profile, caller), 0);
}

static bool has_other_callers(const struct search *search, stack_id stack, stack_id caller)
{
    const struct map *samples = &search->counts->samples;
    uint64_t function = function_key(search->profile, stack);
    uint32_t all = map_get(samples, function, 0);

    return all - map_get(samples, function, profile_frame(search->profile, caller)->name) >=
           MAX(MIN_OTHER_SAMPLES, all / 50);
}

/* Its copies are separate code, and only the one in `caller` has grown. */
static bool is_inlined_helper(struct search *search, stack_id stack, stack_id caller)
{
    return profile_frame(search->profile, stack)->inline_depth &&
           caller == profile_caller(search->profile, stack) && !is_entry(search, caller) &&
           has_other_callers(search, stack, caller) &&
           time_of(search, caller)->extra_ns >= SAME_SHARE * time_of(search, stack)->extra_ns;
}

/* A caller that explains the difference better than `stack` does, or 0. */
static stack_id better_caller(struct search *search, stack_id stack)
{
    double extra_ns = time_of(search, stack)->extra_ns;
    stack_id caller = candidate_above(search, stack);

    if (caller && is_inlined_helper(search, stack, caller))
        return caller;
    if (!is_unusual(search, stack)) {
        while (caller && !is_news(search, caller))
            caller = candidate_above(search, caller);
    }
    if (!caller || !is_news(search, caller) || is_entry(search, caller))
        return 0;

    double caller_ns = time_of(search, caller)->extra_ns;
    bool only_reads_clock = time_of(search, stack)->clock_ns > extra_ns / 2;
    bool is_tool = !is_unusual(search, stack) ||
                   profile_frame(search->profile, stack)->inline_depth ||
                   ((only_reads_clock || has_other_callers(search, stack, caller)) &&
                    is_wrapped_by(search, stack, caller, extra_ns / caller_ns));
    bool is_call = !profile_frame(search->profile, stack)->binary &&
                   profile_frame(search->profile, caller)->binary;

    if (is_call)
        return 0;
    return extra_ns < SAME_SHARE * caller_ns || (is_tool && caller_ns >= SAME_SHARE * extra_ns)
               ? caller
               : 0;
}

/* A name misleads if it is busy with other things in every frame, as a way into scripts is. */
static bool can_lend_name(struct search *search, stack_id caller, stack_id code)
{
    double most_ns = 2 * time_of(search, code)->usual_ns + BUSY_SHARE * search->usual_frame_ns;

    return functions_stands_for(search->functions, caller, code) &&
           (functions_owner(search->functions, code) != OWNER_GAME ||
            time_of(search, caller)->usual_ns <= most_ns);
}

/* As functions_own_part() does, but among the candidates. */
static stack_id find_name(struct search *search, stack_id code)
{
    for (stack_id at = code; at && functions_is_stripped(search->functions, at);) {
        at = candidate_above(search, at);
        if (at && can_lend_name(search, at, code))
            code = at;
    }
    return code;
}

static stack_id choose(struct search *search, stack_id spine)
{
    stack_id chosen = find_name(search, next_candidate(search, spine));

    if (!chosen)
        return spine;
    for (stack_id caller; (caller = better_caller(search, chosen));)
        chosen = caller;
    return chosen;
}

/* The most that any one function holds of the stacks that do not go through the culprit. */
static double find_rival(struct search *search, const struct costs *extra,
                         const struct culprit *culprit)
{
    struct search rest = {.functions = search->functions, .profile = search->profile};
    uint64_t function = function_key(search->profile, culprit->stack);
    double rival_ns = 0;

    vec_foreach (cost, &extra->items) {
        if (!stack_has_function(search->profile, cost->stack, function))
            count_stack(&rest, cost->stack, cost->ns, 0);
    }
    for (stack_id at = culprit->hottest; at; at = profile_caller(search->profile, at))
        time_of(&rest, at)->extra_ns = 0;
    vec_foreach (time, &rest.times)
        rival_ns = MAX(rival_ns, time->extra_ns);
    vec_finish(&rest.times);
    map_finish(&rest.ids);
    return rival_ns;
}

struct culprit culprit_find(struct functions *functions, const struct call_counts *counts,
                            const struct difference *difference, const struct costs *extra)
{
    const struct costs *baseline = &difference->baseline, *usual_path = &difference->usual_path;
    struct search search = {functions, functions->stacks, counts,
                            .sightings = &difference->sightings};
    struct culprit culprit = {0};
    struct costs studied = {0};
    unsigned causes = 0;

    vec_foreach (cost, &extra->items) {
        count_stack(&search, cost->stack, cost->ns, 0);
        causes |= 1u << cost->cause;
    }
    costs_sum_executors(&studied, baseline);
    vec_foreach (cost, &baseline->items) {
        if (causes & 1u << cost->cause)
            count_stack(&search, cost->stack, 0, cost->ns);
    }
    vec_foreach (cost, &usual_path->items) {
        struct cost sum = {.executor = cost->executor, .cause = cost->cause};

        search.usual_frame_ns += cost->ns;
        if (causes & 1u << cost->cause && !costs_find(&studied, sum))
            count_stack(&search, cost->stack, 0, cost->ns);
    }
    find_largest(&search, extra);

    culprit.hottest = find_spine(&search, extra);
    if (culprit.hottest) {
        stack_id innermost = next_candidate(&search, culprit.hottest);

        culprit.stack = choose(&search, culprit.hottest);
        culprit.code =
            innermost && functions_is_stripped(functions, innermost) ? innermost : culprit.stack;
        culprit.job = innermost && is_unusual(&search, innermost) ? innermost : culprit.stack;
        culprit.ns = time_of(&search, culprit.stack)->extra_ns;
        culprit.rival_ns = find_rival(&search, extra, &culprit);
        culprit.is_unusual = is_unusual(&search, culprit.stack);
    }
    costs_finish(&studied);
    vec_finish(&search.times);
    map_finish(&search.ids);
    return culprit;
}
