/* The threads that could have ended a sleep, each with the evidence of that one moment. */
#pragma once

#include "link/index/cpu_runs.h"
#include "link/providers/timing_evidence.h"
#include "link/providers/wineserver.h"

enum thread_role {
    THREAD_DRIVES = 1 << 0,  /* the process's first thread, or one that calls Vulkan */
    THREAD_WATCHES = 1 << 1, /* the layer's own */
};

struct candidates {
    const struct lookup *lookup;
    struct functions *functions;
    const struct cpu_runs *runs;
    const struct wineserver *server;
    uint8_t *roles; /* by thread */
    state_list nearby;
    const struct thread_state **last_runs; /* by thread; NULL between calls */
};

void candidates_init(struct candidates *candidates, const struct lookup *lookup,
                     struct functions *functions, const struct cpu_runs *runs,
                     const struct wineserver *server);
void candidates_finish(struct candidates *candidates);

/* Appends to `list`: first nobody, then each thread that ran shortly before the sleep ended. */
void candidates_add(struct candidates *candidates, const struct thread_state *sleep,
                    candidate_list *list);
