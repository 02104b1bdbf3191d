/* Which pool usually ends the sleeps at one site in a pool's code. A thread that is near a wake-up
 * by chance is absent from most others there, so the shares that best explain them all leave it
 * out. */
#pragma once

#include "link/providers/candidates.h"

/* A zeroed one is empty. */
struct site_priors {
    struct map site_ids;
    VEC(struct wait_site) sites;
    struct map studied_pools;
};

void site_priors_finish(struct site_priors *priors);

/* Replaces the odds of each of a sleep's candidates with those that its site has taught. */
void site_priors_apply(struct site_priors *priors, struct candidates *candidates,
                       const struct thread_state *sleep, candidate_list *list);
