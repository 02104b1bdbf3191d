/* What is known about a sleep. The recorder reads the stack and the cause of every long sleep, but
 * of only a few short ones. */
#pragma once

#include "link/index/lookup.h"

/* For a sleep that was not read, this gives one like it from close by that was. Or else itself. */
const struct thread_state *sleep_example(const struct lookup *lookup,
                                         const struct thread_state *sleep);

/* What another thread did during a sleep. */
struct activity {
    size_t sleeps;
    int64_t awake_ns;
};

struct activity activity_during(const struct schedule *schedule, thread_id thread,
                                const struct thread_state *sleep);

static inline bool sleep_was_read(const struct thread_state *sleep)
{
    return sleep->stack || sleep->sleep.cause;
}

static inline bool sleep_can_have_waker(const struct thread_state *sleep)
{
    enum sleep_cause cause = sleep->sleep.cause;

    return cause != SLEEP_TIMER && cause != SLEEP_FILE && cause != SLEEP_PAGE_FAULT &&
           cause != SLEEP_STOPPED;
}
