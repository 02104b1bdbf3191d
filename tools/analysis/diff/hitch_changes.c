#include "analysis/diff/hitch_changes.h"

#include <math.h>
#include <string.h>

#include "analysis/frames/last_frame.h"
#include "util/alloc.h"

#define MOST_CHANCE 0.01
/* One hitch of a new culprit is a change if it is this long. */
#define PLAIN_HITCH_MS 30

/* Of one hitch's lengths in two runs. */
#define LIKE_LENGTH_RATIO 3

#define LEAST_FREEZE_MS ((double)LEAST_FREEZE_NS / NS_PER_MS)

/* The chance of `hits` or more in `tries`, each of which hits with the chance `each`. */
static double binomial_tail(size_t hits, size_t tries, double each)
{
    double n = (double)tries, chance = 0;

    for (size_t i = hits; i <= tries; i++) {
        double k = (double)i;
        chance += exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(each) +
                      (n - k) * log1p(-each));
    }
    return chance;
}

static bool froze_longer(const double ms[2], int side)
{
    return ms[side] >= LEAST_FREEZE_MS && ms[side] > 2 * ms[!side];
}

/* Work that is a hitch among short frames is none among long ones, though it is still there. */
static bool may_be_hidden(const struct comparison *comparison, const struct hitch_change *change,
                          int side)
{
    const struct metric_change *median = &comparison->metrics[METRIC_P50];

    if (median->trend != (side ? TREND_FASTER : TREND_SLOWER) ||
        change->extra_ms[side] > median->ms[!side] * (double)change->counts[side])
        return false;
    vec_foreach (cost, &comparison->costs) {
        const char *name = report_text(comparison->sides[cost->side].report, cost->item.name);
        if (!strcmp(name, change->culprit))
            return cost->ms[side] < 2 * cost->ms[!side];
    }
    return true;
}

static bool is_worse_in(const struct comparison *comparison, const struct hitch_change *change,
                        int side)
{
    size_t here = change->counts[side], there = change->counts[!side];
    double frames = side_frame_count(&comparison->sides[side]),
           other_frames = side_frame_count(&comparison->sides[!side]);
    double here_ms = change->extra_ms[side], there_ms = change->extra_ms[!side];

    if (change->cause == CAUSE_UNKNOWN && froze_longer(change->longest_ms, side))
        return true;
    /* The rest of the machine makes these, and in bursts. */
    if (change->cause == CAUSE_PREEMPTED || change->cause == CAUSE_UNKNOWN ||
        here_ms < PLAIN_HITCH_MS || here_ms / frames <= there_ms / other_frames ||
        may_be_hidden(comparison, change, side))
        return false;
    if (binomial_tail(here, here + there, frames / (frames + other_frames)) < MOST_CHANCE)
        return true;
    /* A much shorter run may just not have come to it. */
    if (!there)
        return here_ms >= PLAIN_HITCH_MS * (double)here && other_frames * (double)here > frames / 2;
    return here_ms / (double)here > 2 * there_ms / (double)there + PLAIN_HITCH_MS / 3.0;
}

static void add_group(struct comparison *comparison, const struct group *group, int side)
{
    struct hitch_change *change = NULL;

    vec_foreach (other, &comparison->hitches) {
        if (other->cause == group->worst->cause && !strcmp(other->culprit, group->worst->culprit))
            change = other;
    }
    if (!change) {
        vec_push(&comparison->hitches, (struct hitch_change){.cause = group->worst->cause,
                                                             .culprit = group->worst->culprit});
        change = vec_last(&comparison->hitches);
    }
    change->counts[side] = group->hitches.count;
    change->extra_ms[side] = group->extra_ms;
    change->longest_ms[side] = group->worst->ms;
    change->worst[side] = group->worst;
}

/* An address differs from build to build, and in a stripped one it stands for a name. An answer
 * that is not sure differs from run to run. */
static bool may_be_renamed(const struct hitch_change *gone, const struct hitch_change *new)
{
    if (!gone->counts[0] || gone->counts[1] || !new->counts[1] || new->counts[0])
        return false;

    const struct hitch *a = gone->worst[0], *b = new->worst[1];
    double a_ms = hitch_extra_ms(a), b_ms = hitch_extra_ms(b);
    if (a->cause == b->cause && (a->unnamed.module || b->unnamed.module))
        return true;
    return fmin(a->confidence, b->confidence) < SURE_CONFIDENCE &&
           fmax(a_ms, b_ms) < LIKE_LENGTH_RATIO * fmin(a_ms, b_ms);
}

static double distance_ms(const struct hitch_change *gone, const struct hitch_change *new)
{
    return fabs(gone->extra_ms[0] - new->extra_ms[1]) +
           fabs(gone->longest_ms[0] - new->longest_ms[1]);
}

/* Joins the likest pair of hitches that only A has and that only B has. */
static bool join_likest(struct comparison *comparison)
{
    struct hitch_change *from = NULL, *to = NULL;

    vec_foreach (gone, &comparison->hitches) {
        vec_foreach (new, &comparison->hitches) {
            if (may_be_renamed(gone, new) &&
                (!from || distance_ms(gone, new) < distance_ms(from, to))) {
                from = gone;
                to = new;
            }
        }
    }
    if (!from)
        return false;
    to->counts[0] = from->counts[0];
    to->extra_ms[0] = from->extra_ms[0];
    to->longest_ms[0] = from->longest_ms[0];
    to->worst[0] = from->worst[0];
    *from = comparison->hitches.items[--comparison->hitches.count];
    return true;
}

static int compare_hitch_changes(const void *a, const void *b)
{
    const struct hitch_change *left = a, *right = b;

    if (!left->trend != !right->trend)
        return left->trend ? -1 : 1;
    return COMPARE(fabs(right->extra_ms[1] - right->extra_ms[0]),
                   fabs(left->extra_ms[1] - left->extra_ms[0]));
}

static void compare_hitches(struct comparison *comparison)
{
    double added_ms = 0;

    for (int side = 0; side < 2; side++) {
        vec_foreach (group, &comparison->sides[side].process->groups)
            add_group(comparison, group, side);
    }
    while (join_likest(comparison))
        continue;
    vec_foreach (change, &comparison->hitches) {
        change->trend = is_worse_in(comparison, change, 1)   ? TREND_SLOWER
                        : is_worse_in(comparison, change, 0) ? TREND_FASTER
                                                             : TREND_SAME;
        /* One hitch less may be luck. */
        if (change->trend != TREND_FASTER || change->counts[0] > 1)
            comparison->trend |= change->trend;
        if (change->trend == TREND_SLOWER)
            added_ms += hitch_change_added_ms(comparison, change, 1);
    }
    vec_sort(&comparison->hitches, compare_hitch_changes);
    comparison->regression_percent =
        fmax(comparison->regression_percent, 100 * added_ms / comparison->metrics->ms[0]);
}

/* A freeze is a frame that never ended, and counts as one of its length so far. */
static void compare_freezes(struct comparison *comparison)
{
    const double ms[] = {comparison->sides[0].process->freeze.ms,
                         comparison->sides[1].process->freeze.ms};

    comparison->freeze = froze_longer(ms, 1)   ? TREND_SLOWER
                         : froze_longer(ms, 0) ? TREND_FASTER
                                               : TREND_SAME;
    comparison->trend |= comparison->freeze;
    if (comparison->freeze == TREND_SLOWER)
        comparison->regression_percent =
            fmax(comparison->regression_percent, 100 * ms[1] / comparison->metrics->ms[0]);
}

void hitch_changes_find(struct comparison *comparison)
{
    compare_hitches(comparison);
    compare_freezes(comparison);
}
