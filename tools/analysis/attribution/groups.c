#include "analysis/attribution/groups.h"

#include <math.h>

#include "analysis/base/statistics.h"
#include "util/time.h"

#define MIN_RECURRENCES 3
/* Of the intervals, this share must fit the period. One may be a multiple, where a turn was too
 * mild to count as a hitch. */
#define MIN_FITTING_SHARE 0.75
#define TIME_TOLERANCE 0.08

static double find_period(number_list *intervals, double tolerance)
{
    size_t fitting = 0;

    numbers_sort(intervals);
    double period = numbers_quantile(intervals, 0.5);
    vec_foreach (interval, intervals) {
        double turns = round(*interval / period);
        fitting += turns >= 1 && turns <= (intervals->count > MIN_RECURRENCES ? 3 : 1) &&
                   fabs(*interval - turns * period) <= tolerance * period;
    }
    return (double)fitting >= MIN_FITTING_SHARE * (double)intervals->count ? period : 0;
}

static void find_periods(struct group *group)
{
    number_list times_ms = {0}, frames = {0};

    for (size_t i = 1; i < group->hitches.count; i++) {
        const struct frame_row *row = group->hitches.items[i]->row;
        const struct frame_row *before = group->hitches.items[i - 1]->row;

        /* Slow frames in a row are one turn. */
        if (row == before + 1)
            continue;
        vec_push(&times_ms, (double)(row->begin_ns - before->begin_ns) / NS_PER_MS);
        vec_push(&frames, (double)row->frame->number - (double)before->frame->number);
    }
    if (times_ms.count + 1 >= MIN_RECURRENCES) {
        group->period_ms = find_period(&times_ms, TIME_TOLERANCE);
        group->period_frames = (uint64_t)fmax(find_period(&frames, 0), 0);
    }
    vec_finish(&times_ms);
    vec_finish(&frames);
}

static int compare_groups(const void *a, const void *b)
{
    const struct group *left = a, *right = b;

    return left->extra_ms != right->extra_ms ? COMPARE(right->extra_ms, left->extra_ms)
                                             : COMPARE(left->worst, right->worst);
}

void groups_build(group_list *groups, const hitch_list *hitches, struct strtab *strings)
{
    struct map ids = {0};

    vec_foreach (hitch, hitches) {
        string_id culprit = strtab_add(strings, hitch->culprit);
        uint32_t kind = hitch->owner * CAUSE_COUNT + hitch->cause;

        if (!map_get(&ids, culprit, kind)) {
            vec_push(groups, (struct group){.worst = hitch});
            map_put(&ids, culprit, kind, (uint32_t)groups->count);
        }
        struct group *group = &groups->items[map_get(&ids, culprit, kind) - 1];
        vec_push(&group->hitches, hitch);
        group->extra_ms += hitch_extra_ms(hitch);
        if (hitch_extra_ms(hitch) > hitch_extra_ms(group->worst))
            group->worst = hitch;
    }
    vec_foreach (group, groups)
        find_periods(group);
    vec_sort(groups, compare_groups);
    map_finish(&ids);
}
