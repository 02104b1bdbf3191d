/* Splits a difference into what each executor added, and decides what kind of time each part is. */
#pragma once

#include "analysis/attribution/conditions.h"
#include "analysis/attribution/culprit.h"
#include "analysis/attribution/difference.h"
#include "link/index/load.h"

struct contribution {
    enum cause cause;
    struct cost recorded; /* the sum of its costs, under the cause that the path gave them */
    double ns;
    bool inferred;
    bool in_kernel; /* the thread ran, and left no samples */
    bool is_new;    /* usual frames hardly do this work */
    const char *note;
};

typedef VEC(struct contribution) contribution_list;

/* How busy other programs kept the machine around the slow frames. */
struct cpu_load {
    double foreign_share; /* of load_foreign_share() */
    enum crowding crowding;
};

static inline bool cpu_load_is_over(struct cpu_load load, double share)
{
    return load.crowding || load.foreign_share > share;
}

/* Whether the stack is where the series' frame limiter sleeps or spins. */
bool contribution_is_limiter(struct analysis *analysis, const struct series *series,
                             stack_id stack);
/* Fills an empty list. */
void contributions_find(contribution_list *list, struct analysis *analysis,
                        const struct call_counts *calls, const struct difference *difference,
                        double extra_ns, struct cpu_load load);
