#include "analysis/attribution/slowdown_end.h"

#include <math.h>

#include "common/machine.h"
#include "util/time.h"

#define MOST_MEASURED_FRAMES 64
/* A cause that has been away for so many frames has ended. */
#define LONGEST_ABSENCE 20
/* Of a CPU. A program that gained less does not show in single frames. */
#define LEAST_RIVAL_SHARE 0.1

/* Tells how much of a cause a frame has: a function's milliseconds, or a rival's share of a CPU. */
struct gauge {
    const struct analysis *analysis;
    const struct counter *rival;
    string_id function;
    thread_id pool;
};

static double read_gauge(const struct gauge *gauge, const struct frame_row *row)
{
    const struct profile *profile = &gauge->analysis->timeline->profile;
    double ns = 0;

    if (gauge->rival)
        return counter_growth(gauge->rival, row->begin_ns, row->end_ns) /
               (double)MAX(row->end_ns - row->begin_ns, 1);
    for (thread_id thread = gauge->pool; thread;
         thread = gauge->analysis->graph->pools.threads[thread].next) {
        struct sample_range samples = profile_samples(profile, thread, row->begin_ns, row->end_ns);

        for (const struct sample *sample = samples.items; samples.count--; sample++)
            ns += stack_has_name(profile, sample->stack, gauge->function) ? sample->weight_ns : 0;
    }
    return ns / NS_PER_MS;
}

/* Of the last frames in [first, end) that have their events. NAN if there are none. */
static double read_mean(const struct gauge *gauge, const struct frame_row *first,
                        const struct frame_row *end)
{
    double sum = 0;
    unsigned count = 0;

    while (end > first && count < MOST_MEASURED_FRAMES) {
        if (!(--end)->is_omitted) {
            sum += read_gauge(gauge, end);
            count++;
        }
    }
    return count ? sum / count : (double)NAN;
}

/* Returns how far the gauge must rise to be of use, or NAN if the cause has none. */
static double gauge_init(struct gauge *gauge, const struct analysis *analysis,
                         const struct hitch *blame)
{
    stack_id stack = report_culprit_stack(analysis->report, blame);

    *gauge = (struct gauge){.analysis = analysis};
    if (blame->condition == CONDITION_CPU_RIVAL) {
        char *name = xasprintf(MACHINE_CPU_TIME_OF "%s", blame->rival_program);

        gauge->rival = timeline_find_counter(analysis->timeline, 0, 0, name);
        free(name);
        return gauge->rival ? LEAST_RIVAL_SHARE : (double)NAN;
    }
    if (blame->cause != CAUSE_CPU || !stack || blame->condition)
        return (double)NAN;
    gauge->function = profile_frame(&analysis->report->stacks, stack)->name;
    gauge->pool = pool_of(&analysis->graph->pools, blame->executor.thread);
    return blame->culprit_ms / 2;
}

/* The end is where the frames with the cause lead those without it by most. */
void slowdown_end_follow(struct slowdown *slowdown, const struct analysis *analysis,
                         const struct frame_row *usual, const struct frame_row *usual_end)
{
    const row_list *rows = &slowdown->blame.series->all;
    const struct frame_row *row = slowdown->first_level_row, *last = NULL;
    struct gauge gauge;
    double least_rise = gauge_init(&gauge, analysis, &slowdown->blame);

    if (isnan(least_rise))
        return;

    double low = read_mean(&gauge, usual, usual_end);
    double rise = read_mean(&gauge, row, slowdown->last_level_row + 1) - low;
    if (!(rise >= least_rise))
        return;

    const struct frame_row *end = rows->items + rows_stretch_end(rows, (size_t)(row - rows->items));
    double lead = 0, most_lead = 0;
    bool has_ended = false;
    for (; row < end && !has_ended; row++) {
        if (row->is_omitted)
            continue;
        /* A hitch in the same function counts for no more than a few frames. */
        lead += fmin(2 * (read_gauge(&gauge, row) - low) / rise - 1, 3);
        if (lead > most_lead) {
            most_lead = lead;
            last = row;
        }
        has_ended = row > slowdown->last_level_row && lead < most_lead - LONGEST_ABSENCE;
    }
    if (!last)
        return;

    /* The level still decides where the cause was not seen to end, and where the two agree. */
    slowdown->is_followed = true;
    if (last > slowdown->last_row || (has_ended && slowdown->last_row - last > LONGEST_ABSENCE / 2))
        slowdown->last_row = MAX(last, slowdown->last_level_row);
}
