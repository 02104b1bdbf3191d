#include "analysis/gains/removals.h"

#include "util/time.h"

#define MOST_SLOWDOWNS 2
#define MOST_GROUPS 3
#define MOST_FUNCTIONS 3
/* Of the critical path. */
#define LEAST_SHARE 0.05
/* A function that gets less of its time from one caller is a helper of several. */
#define OWN_CALLER_SHARE 0.9
#define IS_KNOWN (1u << MAX_REMOVALS)

/* What the developer can take away. The rest is the machine's, or is not known. */
static bool can_be_removed(enum cause cause)
{
    return cause == CAUSE_CPU || cause == CAUSE_GPU || cause == CAUSE_COMPILE ||
           cause == CAUSE_IO || cause == CAUSE_BLOCKED;
}

/* To do without that would be to draw nothing. */
static bool is_whole_batch(enum cause cause, const char *name)
{
    return cause == CAUSE_GPU && !strcmp(name, UNNAMED_BATCH);
}

static bool add_blamed(struct removals *removals, const struct hitch *blame,
                       const struct frame_row *first_row, const struct frame_row *last_row)
{
    const struct report *report = removals->analysis->report;
    stack_id stack = blame->cause == CAUSE_COMPILE ? 0 : report_culprit_stack(report, blame);

    if (!can_be_removed(blame->cause) || blame->condition || blame->measure != MEASURE_FRAME ||
        is_whole_batch(blame->cause, blame->culprit) ||
        (!stack && blame->cause != CAUSE_COMPILE && blame->cause != CAUSE_IO))
        return false;
    removals->items[removals->count++] = (struct removal){
        .gain = {.culprit = blame->culprit,
                 .cause = blame->cause,
                 .blame = blame,
                 .before_ms = blame->ms},
        .function = stack ? function_key(&report->stacks, stack) : 0,
        .pool = analysis_pool_of(removals->analysis, blame->executor),
        .first_row = first_row,
        .last_row = last_row,
    };
    return true;
}

/* The time under each function, and under each by each of its callers. */
struct call_times {
    const struct profile *stacks;
    struct map ids;
    VEC(double) ns;
};

static double *time_under(struct call_times *times, stack_id stack, stack_id caller)
{
    uint64_t key = function_key(times->stacks, stack);
    uint32_t by = caller ? profile_frame(times->stacks, caller)->name + 1 : 0;

    if (!map_get(&times->ids, key, by)) {
        vec_push(&times->ns, 0);
        map_put(&times->ids, key, by, (uint32_t)times->ns.count);
    }
    return &times->ns.items[map_get(&times->ids, key, by) - 1];
}

static void add_call_time(struct call_times *times, stack_id stack, double ns)
{
    for (stack_id caller; stack; stack = caller) {
        caller = profile_caller(times->stacks, stack);
        if (stack_has_function(times->stacks, caller, function_key(times->stacks, stack)))
            continue;
        *time_under(times, stack, 0) += ns;
        if (caller)
            *time_under(times, stack, caller) += ns;
    }
}

static void add_sampled_times(struct call_times *times, const struct timeline *timeline)
{
    double *ns = xcalloc(timeline->profile.stacks.count, sizeof(*ns));

    vec_foreach (sample, &timeline->profile.samples)
        ns[sample->stack] += sample->weight_ns;
    for (stack_id stack = 1; stack < timeline->profile.stacks.count; stack++) {
        if (ns[stack] > 0)
            add_call_time(times, stack, ns[stack]);
    }
    free(ns);
}

static void call_times_finish(struct call_times *times)
{
    map_finish(&times->ids);
    vec_finish(&times->ns);
}

/* Nobody would remove a helper such as an allocator, so its time goes to its caller. */
static stack_id job_of(struct call_times *times, struct functions *functions, stack_id stack)
{
    for (stack = functions_own_part(functions, stack);;) {
        stack_id caller = profile_caller(times->stacks, stack);
        if (!caller)
            return stack;

        double all_ns = *time_under(times, stack, 0);
        if (*time_under(times, stack, caller) >= OWN_CALLER_SHARE * all_ns)
            return stack;
        stack = functions_own_part(functions, caller);
    }
}

static int compare_costs(const void *a, const void *b)
{
    const struct cost *left = a, *right = b;

    return left->ns != right->ns ? COMPARE(right->ns, left->ns)
                                 : COMPARE(left->stack, right->stack);
}

/* Whether its time on the path is mostly that of hitches, or it is a slowdown's culprit. */
static bool is_blamed(const struct process_report *process, const char *name, double ns)
{
    double hitch_ms = 0;

    vec_foreach (slowdown, &process->slowdowns) {
        if (!strcmp(slowdown->blame.culprit, name))
            return true;
    }
    vec_foreach (group, &process->groups)
        hitch_ms += strcmp(group->worst->culprit, name) ? 0 : group->extra_ms;
    return hitch_ms * NS_PER_MS > ns / 2;
}

static void add_functions(struct removals *removals, const struct process_report *process)
{
    struct analysis *analysis = removals->analysis;
    const struct series *series = process->series.items;
    struct call_times times = {.stacks = &analysis->report->stacks}, anywhere = times;
    uint64_t pacer = series->pacer_stack ? function_key(times.stacks, series->pacer_stack) : 0;
    VEC(struct cost) jobs = {0};
    struct map job_ids = {0};
    double path_ns = 0;

    vec_foreach (cost, &process->path_costs.items) {
        path_ns += cost->ns;
        add_call_time(&times, cost->stack, cost->ns);
    }
    add_sampled_times(&anywhere, analysis->timeline);
    vec_foreach (cost, &process->path_costs.items) {
        if (!cost->stack || (cost->cause != CAUSE_CPU && cost->cause != CAUSE_GPU) ||
            functions_stack_traits(&analysis->functions, cost->stack) & TRAIT_SPIN)
            continue;

        stack_id job = job_of(&anywhere, &analysis->functions, cost->stack);
        uint64_t key = function_key(times.stacks, job);
        if (!map_get(&job_ids, key, 0)) {
            vec_push(&jobs, (struct cost){.stack = job, .cause = cost->cause});
            map_put(&job_ids, key, 0, (uint32_t)jobs.count);
        }
        jobs.items[map_get(&job_ids, key, 0) - 1].ns += cost->ns;
    }
    vec_sort(&jobs, compare_costs);

    unsigned most = removals->count + MOST_FUNCTIONS;
    vec_foreach (job, &jobs) {
        uint64_t key = function_key(times.stacks, job->stack);
        const char *name = report_function(analysis->report, job->stack);
        if (removals->count == most || job->ns < LEAST_SHARE * path_ns)
            break;
        /* One that mostly calls others, such as a main loop, cannot go. */
        if (key != pacer && !is_whole_batch(job->cause, name) &&
            !is_blamed(process, name, job->ns) && job->ns > *time_under(&times, job->stack, 0) / 2)
            removals->items[removals->count++] = (struct removal){
                .gain = {.culprit = name,
                         .cause = job->cause,
                         .before_ms = series->measures[MEASURE_FRAME].p50},
                .function = key,
                .first_row = series->rows.items,
                .last_row = vec_last(&series->rows),
            };
    }
    map_finish(&job_ids);
    vec_finish(&jobs);
    call_times_finish(&times);
    call_times_finish(&anywhere);
}

void removals_init(struct removals *removals, struct analysis *analysis,
                   const struct process_report *process)
{
    unsigned groups = 0;

    *removals = (struct removals){.analysis = analysis};
    vec_foreach (slowdown, &process->slowdowns) {
        if (removals->count < MOST_SLOWDOWNS &&
            slowdown_rank(&process->slowdowns, slowdown) < MOST_SLOWDOWNS)
            add_blamed(removals, &slowdown->blame, slowdown->first_row, slowdown->last_row);
    }
    vec_foreach (group, &process->groups) {
        const struct hitch *worst = group->worst;
        if (groups < MOST_GROUPS && worst->series == process->series.items)
            groups += add_blamed(removals, worst, worst->row, worst->row);
    }
    add_functions(removals, process);
}

void removals_finish(struct removals *removals)
{
    vec_finish(&removals->stack_masks);
}

static unsigned match_stack(struct removals *removals, stack_id stack)
{
    const struct profile *stacks = &removals->analysis->report->stacks;

    while (removals->stack_masks.count <= stack)
        vec_push(&removals->stack_masks, 0);

    uint16_t *mask = &removals->stack_masks.items[stack];
    if (!*mask) {
        *mask = IS_KNOWN;
        for (unsigned i = 0; i < removals->count; i++) {
            if (removals->items[i].function &&
                stack_has_function(stacks, stack, removals->items[i].function))
                *mask |= (uint16_t)(1u << i);
        }
    }
    return *mask & ~IS_KNOWN;
}

unsigned removals_match(struct removals *removals, const struct cost *cost)
{
    unsigned mask = match_stack(removals, cost->stack);

    for (unsigned i = 0; i < removals->count; i++) {
        const struct removal *removal = &removals->items[i];
        if (!removal->function && cost->cause == removal->gain.cause &&
            executor_equals(analysis_pool_of(removals->analysis, cost->executor), removal->pool))
            mask |= 1u << i;
    }
    return mask;
}
