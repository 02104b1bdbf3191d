/* Who ended a thread's sleep. Where the kernel did not say, which it does only to the privileged,
 * this weighs the threads that ran at that moment against each other, and against nobody. */
#pragma once

#include "analysis/wake_habits.h"

struct wake {
    thread_id waker; /* 0 for a timer, an interrupt, or a thread that is not known */
    int64_t time_ns;
    bool inferred;
    bool relays; /* the waker is wineserver */
};

struct wakers {
    const struct lookup *lookup;
    struct wake_suspects suspects;
    struct wake_habits habits;
    wake_suspect_list list;
    uint32_t *answers; /* by state: the waker plus one */
};

/* Borrows both. */
void wakers_init(struct wakers *wakers, const struct lookup *lookup, struct functions *functions);
void wakers_finish(struct wakers *wakers);

struct wake wakers_find(struct wakers *wakers, const struct thread_state *sleep);
