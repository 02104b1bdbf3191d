#include "analysis/gains/removals.h"

#include "util/time.h"

#define MOST_FUNCTIONS 3
/* Of a usual frame. */
#define LEAST_SHARE 0.05
#define IS_KNOWN (1u << MAX_REMOVALS)

/* What the developer can take away. The rest is the machine's, or is not known, and to do without
 * whole batches would be to draw nothing. */
static bool can_be_removed(enum cause cause, const char *name)
{
    return cause == CAUSE_CPU || cause == CAUSE_COMPILE || cause == CAUSE_IO ||
           cause == CAUSE_BLOCKED || (cause == CAUSE_GPU && strcmp(name, UNNAMED_BATCH) != 0);
}

static void add_blamed(struct removals *removals, const struct hitch *blame,
                       const struct frame_row *first_row, const struct frame_row *last_row)
{
    const struct report *report = removals->analysis->report;
    stack_id stack = blame->cause == CAUSE_COMPILE ? 0 : report_culprit_stack(report, blame);
    bool is_unsampled =
        blame->cause == CAUSE_CPU && blame->owner == OWNER_KERNEL && blame->inferred;

    if (!can_be_removed(blame->cause, blame->culprit) || blame->condition || blame->is_untimed ||
        is_unsampled || blame->measure != MEASURE_FRAME ||
        (!stack && blame->cause != CAUSE_COMPILE && blame->cause != CAUSE_IO))
        return;
    removals->items[removals->count++] = (struct removal){
        .gain = {.culprit = blame->culprit,
                 .cause = blame->cause,
                 .blame = blame,
                 .before_ms = blame->ms},
        .function = stack ? profile_frame(&report->stacks, stack)->name : 0,
        .job = stack ? profile_frame(&report->stacks, blame->job)->name : 0,
        .pool = analysis_pool_of(removals->analysis, blame->executor),
        .first_row = first_row,
        .last_row = last_row,
    };
}

/* A thread's entry, or one that mostly calls others, such as a main loop, cannot go. A spin only
 * waits. */
static bool is_own_work(struct analysis *analysis, const struct process_report *process,
                        const struct ranked *item)
{
    const struct profile *stacks = &analysis->report->stacks;
    double frames = (double)process->series.items->measures[MEASURE_FRAME].count;
    double ns = 0, spin_ns = 0;

    vec_foreach (cost, &process->path_costs.items) {
        if (!stack_has_name(stacks, cost->stack, item->name))
            continue;
        if (profile_frame(stacks, functions_entry(&analysis->functions, cost->stack))->name ==
                item->name &&
            item->cause == CAUSE_CPU)
            return false;
        ns += cost->ns;
        if (functions_stack_traits(&analysis->functions, cost->stack) & TRAIT_SPIN)
            spin_ns += cost->ns;
    }
    return spin_ns < ns / 2 && (item->cause == CAUSE_GPU || item->ms * NS_PER_MS * frames > ns / 4);
}

/* The timestamp budget can leave a label untimed in many frames, where it would seem to stay. */
static bool is_often_untimed(const struct report *report, const struct process_report *process,
                             const struct ranked *label)
{
    vec_foreach (item, &process->usual_path.items) {
        if (label->cause == CAUSE_GPU && item->cause == CAUSE_GPU && item->ms > label->ms / 2 &&
            !strcmp(report_text(report, item->name), UNNAMED_BATCH))
            return true;
    }
    return false;
}

static void add_functions(struct removals *removals, const struct process_report *process)
{
    const struct report *report = removals->analysis->report;
    const struct series *series = process->series.items;
    string_id pacer = profile_frame(&report->stacks, series->pacer_stack)->name;
    unsigned first = removals->count;

    vec_foreach (item, &process->usual_path.items) {
        const char *name = report_text(report, item->name);
        bool is_new = item->name && item->name != pacer;

        if (removals->count == first + MOST_FUNCTIONS || item->ms < LEAST_SHARE * process->limit.ms)
            break;
        for (unsigned i = first; i < removals->count; i++)
            is_new &= removals->items[i].function != item->name;
        if (is_new && can_be_removed(item->cause, name) &&
            !is_often_untimed(report, process, item) &&
            is_own_work(removals->analysis, process, item))
            removals->items[removals->count++] = (struct removal){
                .gain = {.culprit = name,
                         .own_ms = item->ms,
                         .inclusive_ms = item->inclusive_ms,
                         .cause = item->cause,
                         .before_ms = series->measures[MEASURE_FRAME].p50},
                .function = item->name,
                .first_row = series->rows.items,
                .last_row = vec_last(&series->rows),
            };
    }
}

void removals_init(struct removals *removals, struct analysis *analysis,
                   const struct process_report *process)
{
    *removals = (struct removals){.analysis = analysis};
    vec_foreach (finding, &process->findings) {
        const struct slowdown *slowdown = finding->slowdown;
        const struct hitch *worst = finding->group ? finding->group->worst : NULL;

        if (removals->count == MAX_REMOVALS - MOST_FUNCTIONS)
            break;
        if (slowdown)
            add_blamed(removals, &slowdown->blame, slowdown->first_level_row,
                       slowdown->last_level_row);
        else if (worst && worst->series == process->series.items)
            add_blamed(removals, worst, worst->row, worst->row);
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
            const struct removal *removal = &removals->items[i];

            if ((removal->function && stack_has_name(stacks, stack, removal->function)) ||
                (removal->job && stack_has_name(stacks, stack, removal->job)))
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
