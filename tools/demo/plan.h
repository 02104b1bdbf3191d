/* Which frames stutter, and how. It follows from the seed alone. */
#pragma once

#include "stutter.h"

#define PLAN_MAX_KINDS 32

struct plan {
    const struct stutter *kinds[PLAN_MAX_KINDS]; /* they take turns */
    unsigned kind_count;
    unsigned seed, period_frames;
    unsigned least_ms, most_ms;
};

struct cue {
    const struct stutter *stutter; /* NULL for an ordinary frame */
    double ms;
    bool on_loader;
};

/* Takes a list such as "cpu,gpu". Returns false for a cause that no stutter has. */
bool plan_set_causes(struct plan *plan, const char *causes);
struct cue plan_cue(const struct plan *plan, unsigned frame);
