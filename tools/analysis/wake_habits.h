/* Who usually wakes a thread at one site in its code. A thread that is near a wake-up by chance is
 * absent from most others there, so the shares that best explain them all leave it out. */
#pragma once

#include "analysis/wake_suspects.h"

/* A zeroed one is empty. */
struct wake_habits {
    struct map site_ids;
    VEC(struct wake_site) sites;
    struct map studied_threads;
};

void wake_habits_finish(struct wake_habits *habits);

/* Replaces the odds of each of a sleep's suspects with those that its site has taught. */
void wake_habits_apply(struct wake_habits *habits, struct wake_suspects *suspects,
                       const struct thread_state *sleep, wake_suspect_list *list);
