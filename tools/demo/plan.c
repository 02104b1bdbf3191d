#include "plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool add_cause(struct plan *plan, const char *cause, size_t length)
{
    unsigned before = plan->kind_count;

    for (unsigned i = 0; i < stutter_count && plan->kind_count < PLAN_MAX_KINDS; i++) {
        if (strlen(stutters[i].cause) == length && !strncmp(stutters[i].cause, cause, length))
            plan->kinds[plan->kind_count++] = &stutters[i];
    }
    return plan->kind_count > before;
}

bool plan_set_causes(struct plan *plan, const char *causes)
{
    plan->kind_count = 0;
    for (size_t length;; causes += length + 1) {
        length = strcspn(causes, ",");
        if (!add_cause(plan, causes, length))
            return false;
        if (!causes[length])
            return true;
    }
}

struct cue plan_cue(const struct plan *plan, unsigned frame)
{
    unsigned turn = frame / plan->period_frames, third = plan->period_frames / 3;
    unsigned state = plan->seed + 7919 * turn;

    /* In the middle third of its period, so that ordinary frames surround it. */
    if (!plan->kind_count ||
        frame % plan->period_frames != third + (unsigned)rand_r(&state) % third)
        return (struct cue){0};

    const struct stutter *stutter = plan->kinds[turn % plan->kind_count];
    double spread = (double)plan->most_ms / plan->least_ms;
    double ms = plan->least_ms * pow(spread, (double)rand_r(&state) / RAND_MAX);
    return (struct cue){stutter, ms, stutter->can_move && rand_r(&state) % 2};
}
