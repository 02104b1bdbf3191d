/* The threads that could have ended a sleep, each with the evidence of that one moment. */
#pragma once

#include "analysis/cpu_runs.h"
#include "analysis/lookup.h"
#include "analysis/wake_evidence.h"

enum thread_role {
    THREAD_DRIVES = 1 << 0,  /* the process's first thread, or one that calls Vulkan */
    THREAD_RELAYS = 1 << 1,  /* wineserver */
    THREAD_WATCHES = 1 << 2, /* the layer's own */
};

struct wake_suspect {
    thread_id thread;  /* 0 for nobody: a timer, an interrupt, or a thread outside the capture */
    double odds;       /* from what kind of thread and of sleep these are */
    double likelihood; /* of what was seen, if it was this one */
    bool had_event;    /* it began or stopped running just then, as it rarely does */
    bool relays;       /* it is wineserver, which another suspect may have asked to */
    int64_t ran_ns;    /* when it last ran, up to the wake-up */
};

typedef VEC(struct wake_suspect) wake_suspect_list;

/* Borrows the lookup and the functions. */
struct wake_suspects {
    const struct lookup *lookup;
    struct functions *functions;
    struct cpu_runs runs;
    uint8_t *roles; /* by thread */
    state_list nearby;
    const struct thread_state **last_runs; /* by thread; NULL between calls */
};

void wake_suspects_init(struct wake_suspects *suspects, const struct lookup *lookup,
                        struct functions *functions);
void wake_suspects_finish(struct wake_suspects *suspects);

/* Appends to `list`: first nobody, then each thread that ran shortly before the sleep ended. */
void wake_suspects_add(struct wake_suspects *suspects, const struct thread_state *sleep,
                       wake_suspect_list *list);
