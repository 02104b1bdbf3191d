/* The threads that could have ended a wait, each with the evidence of that one moment. */
#pragma once

#include "link/index/cpu_runs.h"
#include "link/index/pools.h"
#include "link/providers/timing_evidence.h"
#include "link/providers/wineserver.h"

/* What the providers know of a timeline. It is borrowed. */
struct link_context {
    const struct lookup *lookup;
    struct functions *functions;
    const struct cpu_runs *runs;
    const struct pools *pools;
    const struct wineserver *server;
};

struct candidates {
    struct link_context context;
    struct thread_habits *habits; /* by thread */
    state_list nearby;
    const struct thread_state **last_runs; /* by thread; NULL between calls */
    unsigned *at_hand;                     /* candidates by pool; 0 between calls */
};

void candidates_init(struct candidates *candidates, struct link_context context);
void candidates_finish(struct candidates *candidates);

/* Appends to `list`: first nobody, then the threads that ran last before the wait ended. Their
 * number depends on the CPUs, and not on the threads. */
void candidates_add(struct candidates *candidates, const struct wait *wait, candidate_list *list);
