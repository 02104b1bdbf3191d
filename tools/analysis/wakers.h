/* Who ended a thread's sleep. Where the kernel did not say, which it does only to the privileged,
 * this weighs the threads that ran at that moment against each other, and against nobody. */
#pragma once

#include "analysis/cpu_runs.h"
#include "analysis/functions.h"
#include "analysis/lookup.h"

struct wake {
    thread_id waker; /* 0 for a timer, an interrupt, or a thread that is not known */
    int64_t time_ns;
    bool inferred;
};

struct wakers {
    const struct lookup *lookup;
    struct functions *functions;
    struct cpu_runs runs;
    struct map habits; /* by sleeper and waker: how often that one seems to wake this one */
    uint32_t *answers; /* by state: the waker plus one */
    uint8_t *roles;    /* by thread */
    state_list nearby;
    VEC(struct candidate) candidates;
};

/* Borrows both. */
void wakers_init(struct wakers *wakers, const struct lookup *lookup, struct functions *functions);
void wakers_finish(struct wakers *wakers);

struct wake wakers_find(struct wakers *wakers, const struct thread_state *sleep);

/* Only some of a thread's short sleeps have a stack and a cause. For any other this gives a sleep
 * of about its length from close by that has them, or else itself. */
const struct thread_state *sleep_example(const struct schedule *schedule,
                                         const struct thread_state *sleep);
