/* Holds some work to a share of a core. What it leaves unused is saved, so that it can afford a
 * burst. Set the first two members, and zero the rest. */
#pragma once

#include "util/alloc.h"
#include "util/time.h"

struct budget {
    int64_t share;    /* the work gets one part in so many */
    int64_t saved_ns; /* for how long a time at most */
    int64_t spent_until_ns;
};

static inline void budget_spend(struct budget *budget, int64_t now_ns, int64_t cpu_ns)
{
    budget->spent_until_ns =
        MAX(budget->spent_until_ns, now_ns - budget->saved_ns) + cpu_ns * budget->share;
}

/* How long until more can be afforded. It is negative while some is saved. */
static inline int64_t budget_wait_ns(const struct budget *budget, int64_t now_ns)
{
    return budget->spent_until_ns - now_ns;
}
