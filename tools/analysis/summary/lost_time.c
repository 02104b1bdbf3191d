#include "analysis/summary/lost_time.h"

#include <math.h>
#include <string.h>

/* A frame counts with the level around it, which leaves out its hitches and follows a creep.
 * What lies above the slowdown's own level belongs to a later one. */
double lost_time_in_frame(const struct slowdown *slowdown, const struct frame_row *row)
{
    double level_ms = (double)row->usual_ms[MEASURE_FRAME];

    if (!frame_is_in_play(row))
        return 0;

    /* An earlier slowdown may end beneath it, and take the level down. */
    double least_ms = slowdown->is_followed && row > slowdown->last_level_row
                          ? fmin(slowdown->blame.culprit_ms, hitch_extra_ms(&slowdown->blame))
                          : 0;
    return fmax(fmin(level_ms, slowdown->blame.ms) - slowdown->blame.usual_ms, least_ms);
}

static double slowdown_ms(const struct slowdown *slowdown, struct scope scope)
{
    double ms = 0;

    for (const struct frame_row *row = slowdown->first_row; row <= slowdown->last_row; row++) {
        if (scope_overlaps(scope, row->begin_ns, row->end_ns))
            ms += lost_time_in_frame(slowdown, row);
    }
    return ms;
}

static struct owner_time *time_of(struct process_report *process, enum owner owner)
{
    vec_foreach (time, &process->owners) {
        if (time->owner == owner)
            return time;
    }
    vec_push(&process->owners, (struct owner_time){.owner = owner});
    return vec_last(&process->owners);
}

static struct next_step *step_of(struct process_report *process, const struct advice *advice)
{
    vec_foreach (step, &process->next_steps) {
        if (step->advice == advice)
            return step;
    }
    vec_push(&process->next_steps, (struct next_step){.advice = advice});
    return vec_last(&process->next_steps);
}

static void add(struct process_report *process, const struct hitch *hitch, double ms)
{
    time_of(process, hitch->owner)->ms += ms;
    if (!hitch->advice)
        return;

    struct next_step *step = step_of(process, hitch->advice);
    /* With a condition, the function or the label is a victim. */
    const char *culprit = hitch->rival_program ? hitch->rival_program
                          : hitch->condition   ? condition_name(hitch->condition)
                                               : hitch->culprit;

    step->ms += ms;
    for (size_t i = step->culprits.count; i--;) {
        if (!strcmp(step->culprits.items[i], culprit))
            return;
    }
    vec_push(&step->culprits, culprit);
}

static int compare_owners(const void *a, const void *b)
{
    const struct owner_time *left = a, *right = b;

    return left->ms != right->ms ? COMPARE(right->ms, left->ms)
                                 : COMPARE(left->owner, right->owner);
}

static int compare_steps(const void *a, const void *b)
{
    const struct next_step *left = a, *right = b;

    return left->ms != right->ms ? COMPARE(right->ms, left->ms)
                                 : COMPARE(left->advice, right->advice);
}

void lost_time_sum(struct process_report *process, struct scope scope)
{
    vec_foreach (group, &process->groups) {
        vec_foreach (hitch, &group->hitches)
            add(process, *hitch, hitch_extra_ms(*hitch));
    }
    vec_foreach (slowdown, &process->slowdowns)
        add(process, &slowdown->blame, slowdown_ms(slowdown, scope));
    vec_sort(&process->owners, compare_owners);
    vec_sort(&process->next_steps, compare_steps);
}
