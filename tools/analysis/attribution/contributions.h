/* Splits a difference into what each executor added, and decides what kind of time each part is. */
#pragma once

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

/* Fills an empty list. `foreign_load` is load_foreign_share() around the slow frames. */
void contributions_find(contribution_list *list, struct analysis *analysis,
                        const struct call_counts *calls, const struct difference *difference,
                        double extra_ns, double foreign_load);
