/* What is known about a sleep. The recorder reads the stack and the cause of every long sleep, but
 * of only a few short ones, and in a large pool of only a few that are as long as usual. */
#pragma once

#include "link/index/lookup.h"

/* For a sleep that was not read, this gives one like it from close by that was. Or else itself. */
const struct thread_state *sleep_example(const struct lookup *lookup,
                                         const struct thread_state *sleep);

/* What a thread did in a span. */
struct activity {
    size_t sleeps;
    int64_t awake_ns;
};

struct activity activity_during(const struct schedule *schedule, thread_id thread, int64_t begin_ns,
                                int64_t end_ns);

/* The same thread's next and previous state, or NULL. */
static inline const struct thread_state *schedule_next(const struct schedule *schedule,
                                                       const struct thread_state *state)
{
    return state != vec_last(&schedule->states) && state[1].thread == state->thread ? state + 1
                                                                                    : NULL;
}

static inline const struct thread_state *schedule_previous(const struct schedule *schedule,
                                                           const struct thread_state *state)
{
    return state != schedule->states.items && state[-1].thread == state->thread ? state - 1 : NULL;
}

/* Whether it was in a GPU's kernel driver. */
bool sleep_is_on_gpu(const struct lookup *lookup, const struct thread_state *sleep);

static inline bool sleep_can_have_waker(const struct thread_state *sleep)
{
    enum sleep_cause cause = sleep->sleep.cause;

    return cause != SLEEP_TIMER && cause != SLEEP_FILE && cause != SLEEP_PAGE_FAULT &&
           cause != SLEEP_STOPPED;
}

/* As two do that the same timeout ends. */
bool sleeps_last_alike(const struct thread_state *a, const struct thread_state *b);
/* A timer ends a site's sleeps after the same time, or at an even rate. This is 1 where those near
 * `sleep` bear that out or are too few to tell, and otherwise small. */
double sleep_timeout_odds(const struct lookup *lookup, const struct thread_state *sleep,
                          stack_id site);
