/* Who ended a thread's sleep, where the kernel did not say, which it does only to the privileged.
 * This weighs the threads that ran at that moment against each other, and against nobody. */
#pragma once

#include "link/providers/site_priors.h"

struct inference {
    const struct wineserver *server;
    struct candidates candidates;
    struct site_priors priors;
    candidate_list list;
};

/* Borrows the rest. */
void inference_init(struct inference *inference, const struct lookup *lookup,
                    struct functions *functions, const struct cpu_runs *runs,
                    const struct wineserver *server);
void inference_finish(struct inference *inference);

/* 0 for a timer, an interrupt, or a thread that is not known. */
thread_id inference_find_waker(struct inference *inference, const struct thread_state *sleep);
