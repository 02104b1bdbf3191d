/* Picks the one function, or label, that best explains a difference between two sets of stacks.
 *
 * That is the innermost one that holds most of the difference, unless it is a tool that its caller
 * merely used: part of the system, a clock, a helper that ordinary frames use too. */
#pragma once

#include "analysis/attribution/difference.h"

struct culprit {
    stack_id stack; /* ends at the function; 0 if there is none */
    stack_id code;  /* whose it is: `stack`, or the stripped library below it that holds the time */
    stack_id job;   /* `stack`, or new work below it that other threads may have shared */
    stack_id hottest; /* the costliest whole stack through it */
    double ns;        /* its part of the difference */
    double rival_ns;  /* that of the largest function that neither calls it nor is called by it */
    bool is_unusual;  /* ordinary frames hardly run it */
};

/* Who calls whom, over all the capture's samples. */
struct call_counts {
    struct map samples; /* by function, and 0 or its caller's name */
};

void call_counts_init(struct call_counts *counts, const struct profile *profile);
void call_counts_finish(struct call_counts *counts);

/* Of `extra`, which is some of the difference's time. */
struct culprit culprit_find(struct functions *functions, const struct call_counts *counts,
                            const struct difference *difference, const struct costs *extra);
