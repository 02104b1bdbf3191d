#include "analysis/critical_path/segments.h"

#include "analysis/base/tally.h"
#include "analysis/critical_path/rankings.h"
#include "util/text.h"

/* Of a frame's time. */
#define LEAST_SEGMENT_SHARE 0.01

/* Of a segment's time. */
#define LEAST_MENTIONED_SHARE 0.25
#define LEAST_NAMED_SHARE 0.25
#define LEAST_PART_SHARE 0.1
/* A function with less of the samples does not speak for them all. */
#define WHOLE_SHARE 0.8

/* Fewer do not show that a function has changed. */
#define LEAST_PART_SAMPLES 3

/* So many brief turns of different executors in a row are shown as one segment. */
#define LEAST_EXCHANGE_TURNS 8

/* Stands in a tally for the time outside any call. No string has this id. */
#define OWN_TIME UINT32_MAX

/* Steps in a row, which it borrows from a path: the latest first. */
struct joined {
    const struct step *items, *longest;
    size_t count;
};

typedef VEC(struct joined) joined_list;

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

static int64_t span_ns(const struct joined *joined)
{
    return span_of(joined).end_ns - span_of(joined).begin_ns;
}

static bool can_join(const struct joined *joined, const struct step *step, int64_t least_ns)
{
    const struct step *longest = joined->longest;

    if (!executor_equals(step->executor, longest->executor))
        return false;
    return weight_of(step) < least_ns || span_ns(joined) < least_ns ||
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
static string_id find_common_caller(struct analysis *analysis, const struct costs *costs,
                                    enum cause cause, double named_ms)
{
    const struct profile *profile = &analysis->report->stacks;
    struct ranking totals = {0};
    struct tally innermost = {0};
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
        stack_id at =
            cost->cause == cause ? functions_own_part(&analysis->functions, cost->stack) : 0;
        while (at && !map_get(&seen, profile_frame(profile, at)->name, 1))
            at = profile_caller(profile, at);
        if (at && !(functions_traits(&analysis->functions, at) & TRAIT_GENERIC))
            tally_add(&innermost, profile_frame(profile, at)->name, (int64_t)cost->ns);
    }
    map_finish(&seen);
    ranking_finish(&totals);
    return tally_finish(&innermost, 0);
}

/* Of the time outside calls. Gives 0 if too little of it has a stack to speak for the rest. */
static string_id find_function(struct analysis *analysis, const struct joined *joined,
                               enum cause cause)
{
    struct costs costs = {0};
    struct ranking owners = {0};
    struct ranked first = {0};
    double all_ms = 0, named_ms = 0;

    vec_foreach (step, joined) {
        struct step own = outside_call(step);
        if (step->cause == cause && subject_of(analysis->lookup, step) == OWN_TIME) {
            costs_add_step(&costs, analysis, &own, 1);
            all_ms += (double)length_of(step) / NS_PER_MS;
        }
    }
    ranking_of_costs(&owners, analysis, &costs);
    vec_foreach (owner, &owners.items) {
        if (owner->name && owner->cause == cause) {
            first = first.name ? first : *owner;
            named_ms += owner->ms;
        }
    }

    string_id name =
        first.ms < named_ms / 2 ? find_common_caller(analysis, &costs, cause, named_ms) : 0;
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
    struct tally subjects = {0};

    if (joined->count == 1)
        return joined->longest;
    vec_foreach (step, joined) {
        weights[step->cause] += weight_of(step);
        cause = weights[step->cause] > weights[cause] ? step->cause : cause;
    }
    vec_foreach (step, joined) {
        if (step->cause == cause)
            tally_add(&subjects, subject_of(lookup, step), length_of(step));
    }

    uint32_t subject = tally_finish(&subjects, 0);
    vec_foreach (step, joined) {
        if (step->cause == cause && subject_of(lookup, step) == subject &&
            (!typical || length_of(step) > length_of(typical)))
            typical = step;
    }
    return typical ? typical : joined->longest;
}

/* `function` is only set for time outside calls that the samples name. */
static const char *find_activity(struct analysis *analysis, const struct joined *joined,
                                 const struct step *typical, string_id *function)
{
    if (typical->cause == CAUSE_PREEMPTED)
        return step_activity(analysis, typical);
    if (typical->about)
        return report_text(analysis->report, typical->about);
    if (is_in_call(analysis->lookup, typical))
        return step_activity(analysis, typical);

    struct step own = outside_call(typical);
    *function = find_function(analysis, joined, typical->cause);
    return *function ? report_text(analysis->report, *function) : step_activity(analysis, &own);
}

/* How a function's samples lie among all those outside calls. */
struct presence {
    size_t count, own_count;
    /* The stretch in which its own outnumber the others by most: [first, end) of the samples. */
    size_t first, end, lead;
    struct span span;
};

static struct presence find_presence(const struct analysis *analysis, const struct joined *joined,
                                     string_id function)
{
    const struct profile *profile = &analysis->timeline->profile;
    struct presence presence = {0};
    int64_t last_ns = span_of(joined).begin_ns, begin_ns = 0;
    size_t first = 0, lead = 0;

    for (size_t i = joined->count; i--;) {
        const struct step *step = &joined->items[i];
        struct sample_range samples =
            profile_samples(profile, step->executor.thread, step->begin_ns, step->end_ns);
        if (subject_of(analysis->lookup, step) != OWN_TIME)
            continue;

        for (const struct sample *sample = samples.items; samples.count--; sample++) {
            int64_t between_ns = last_ns + (sample->time_ns - last_ns) / 2;
            bool is_own = stack_has_name(profile, sample->stack, function);

            if (presence.end == presence.count)
                presence.span.end_ns = between_ns;
            if (!lead) {
                first = presence.count;
                begin_ns = between_ns;
            }
            presence.count++;
            presence.own_count += is_own;
            lead = is_own ? lead + 1 : lead - MIN(lead, 1);
            if (lead > presence.lead)
                presence = (struct presence){
                    presence.count, presence.own_count, first, presence.count, lead, {begin_ns, 0}};
            last_ns = sample->time_ns;
        }
    }
    return presence;
}

static bool is_part(const struct presence *presence, size_t count)
{
    return count >= LEAST_PART_SAMPLES &&
           (double)count >= LEAST_PART_SHARE * (double)presence->count;
}

/* When the function gives way to other work, or takes over from it. 0 if they are mixed. */
static int64_t find_change(const struct presence *presence, struct span whole, int64_t least_ns)
{
    size_t length = presence->end - presence->first, own_count = (length + presence->lead) / 2;

    if (!is_part(presence, own_count) ||
        (double)own_count < WHOLE_SHARE * (double)MAX(length, presence->own_count))
        return 0;
    if (is_part(presence, presence->first) && presence->span.begin_ns - whole.begin_ns > least_ns)
        return presence->span.begin_ns;
    if (is_part(presence, presence->count - presence->end) &&
        whole.end_ns - presence->span.end_ns > least_ns)
        return presence->span.end_ns;
    return 0;
}

static void add_segments(segment_list *segments, struct analysis *analysis,
                         const struct joined *joined, int64_t least_ns);

static void add_steps(segment_list *segments, struct analysis *analysis, const step_list *steps,
                      int64_t least_ns)
{
    struct joined joined = {steps->items, steps->items, steps->count};

    vec_foreach (step, steps) {
        if (weight_of(step) > weight_of(joined.longest))
            joined.longest = step;
    }
    if (joined.count)
        add_segments(segments, analysis, &joined, least_ns);
}

static void add_part(segment_list *segments, struct analysis *analysis, const struct joined *joined,
                     struct span span, int64_t least_ns)
{
    step_list steps = {0};

    vec_foreach (step, joined) {
        struct step part = *step;

        part.begin_ns = MAX(part.begin_ns, span.begin_ns);
        part.end_ns = MIN(part.end_ns, span.end_ns);
        if (length_of(&part) > 0)
            vec_push(&steps, part);
    }
    add_steps(segments, analysis, &steps, least_ns);
    vec_finish(&steps);
}

static const char *add_share(struct report *report, const char *text, double share,
                             const char *what)
{
    return report_text(report,
                       strtab_printf(&report->strings, "%s (%.0f%% %s)", text, 100 * share, what));
}

/* A software GPU compiles shaders inside the batches that first use them. */
static double compile_share_of(struct analysis *analysis, const struct segment *segment)
{
    return segment->cause == CAUSE_GPU && segment->executor.queue
               ? software_gpu_compile_share(
                     &analysis->graph->software_gpu, &analysis->functions,
                     lookup_queue(analysis->lookup, segment->executor.queue)->process,
                     segment->begin_ns, segment->end_ns)
               : 0;
}

/* One, unless the thread went from one function to another. */
static void add_segments(segment_list *segments, struct analysis *analysis,
                         const struct joined *joined, int64_t least_ns)
{
    const struct step *typical = find_typical(analysis->lookup, joined);
    struct span span = span_of(joined);
    string_id function = 0;
    struct segment segment = {
        .begin_ns = span.begin_ns,
        .end_ns = span.end_ns,
        .executor = typical->executor,
        .cause = typical->cause,
        .slice = typical->slice,
        .activity = find_activity(analysis, joined, typical, &function),
        .inferred = typical->inferred,
    };
    struct presence presence = function && segment.cause == CAUSE_CPU
                                   ? find_presence(analysis, joined, function)
                                   : (struct presence){0};
    int64_t change_ns = find_change(&presence, span, least_ns), preempted_ns = 0;

    if (change_ns) {
        add_part(segments, analysis, joined, (struct span){span.begin_ns, change_ns}, least_ns);
        add_part(segments, analysis, joined, (struct span){change_ns, span.end_ns}, least_ns);
        return;
    }
    if (presence.own_count && is_part(&presence, presence.count - presence.own_count) &&
        (double)presence.own_count < WHOLE_SHARE * (double)presence.count)
        segment.activity = add_share(analysis->report, segment.activity,
                                     (double)presence.own_count / (double)presence.count, "of it");
    vec_foreach (step, joined)
        preempted_ns += step->cause == CAUSE_PREEMPTED ? length_of(step) : 0;

    double preempted_share = (double)preempted_ns / (double)(segment.end_ns - segment.begin_ns);
    if (segment.cause != CAUSE_PREEMPTED && preempted_share >= LEAST_MENTIONED_SHARE)
        segment.activity =
            add_share(analysis->report, segment.activity, preempted_share, "preempted");

    double compile_share = compile_share_of(analysis, &segment);
    if (compile_share >= LEAST_MENTIONED_SHARE)
        segment.activity =
            add_share(analysis->report, segment.activity, compile_share, "compiling");
    vec_push(segments, segment);
}

static joined_list join_steps(const struct path *path, int64_t least_ns)
{
    joined_list turns = {0};

    for (size_t i = path->steps.count; i-- > 0;) {
        const struct step *step = &path->steps.items[i];

        if (!turns.count || !can_join(vec_last(&turns), step, least_ns))
            vec_push(&turns, (struct joined){step, step, 0});

        struct joined *joined = vec_last(&turns);
        if (weight_of(step) > weight_of(joined->longest))
            joined->longest = step;
        joined->items = step;
        joined->count++;
    }
    return turns;
}

static size_t count_brief(const struct joined *turns, size_t count, int64_t least_ns)
{
    size_t brief = 0;

    while (brief < count && span_ns(&turns[brief]) < least_ns)
        brief++;
    return brief;
}

/* Threads that hand work to and fro, as in a loop of tiny jobs, would fill thousands of lines. The
 * one with the most time speaks for all. */
static void add_exchange(segment_list *segments, struct analysis *analysis,
                         const struct joined *turns, size_t count)
{
    struct report *report = analysis->report;
    struct tally lanes = {0};
    step_list steps = {0};

    for (size_t i = 0; i < count; i++)
        tally_add(&lanes, lane_of(turns[i].longest->executor) + 1, MAX(span_ns(&turns[i]), 1));

    uint32_t lane = tally_finish(&lanes, 0) - 1;
    for (size_t i = count; i--;) {
        if (lane_of(turns[i].longest->executor) == lane)
            vec_append(&steps, turns[i].items, turns[i].count);
    }
    add_steps(segments, analysis, &steps, INT64_MAX);
    vec_finish(&steps);

    struct segment *segment = vec_last(segments);
    segment->begin_ns = span_of(turns).begin_ns;
    segment->end_ns = span_of(&turns[count - 1]).end_ns;
    segment->activity =
        report_text(report, strtab_printf(&report->strings, "%s hand-overs, mostly %s",
                                          text_count(count - 1).text, segment->activity));
}

void segments_of_path(segment_list *segments, struct analysis *analysis, const struct path *path,
                      int64_t least_ns)
{
    joined_list turns = join_steps(path, least_ns);

    segments->count = 0;
    for (size_t at = 0, brief; at < turns.count; at += brief >= LEAST_EXCHANGE_TURNS ? brief : 1) {
        brief = count_brief(&turns.items[at], turns.count - at, least_ns);
        if (brief >= LEAST_EXCHANGE_TURNS)
            add_exchange(segments, analysis, &turns.items[at], brief);
        else
            add_segments(segments, analysis, &turns.items[at], least_ns);
    }
    vec_finish(&turns);
}

void segments_of_frame(segment_list *segments, struct analysis *analysis,
                       const struct series *series, const struct frame_row *row,
                       enum measure measure)
{
    struct path path = {0};

    if (frame_has_path(row))
        series_path(&path, analysis, series, row, measure);
    segments_of_path(segments, analysis, &path,
                     (int64_t)(LEAST_SEGMENT_SHARE * (double)(row->end_ns - row->begin_ns)));
    path_finish(&path);
}
