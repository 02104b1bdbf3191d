/* What the providers of the wait graph give. */
#pragma once

#include "timeline/timeline.h"

/* What follows a signal this closely is taken to have waited for it. */
#define PROMPT_NS 300000

/* How much less likely a thread is to be woken from another process than from its own. */
#define OTHER_PROCESS_FACTOR 0.3

/* Where the knowledge of an edge comes from. */
enum wait_source {
    WAIT_SOURCE_NONE, /* there is no edge */
    WAIT_SOURCE_KERNEL,
    WAIT_SOURCE_CALLS, /* of Vulkan, or of Windows in Wine's log */
    WAIT_SOURCE_COARSE_LOG,
    WAIT_SOURCE_POLLING,
    WAIT_SOURCE_INFERENCE,
};

/* What ended a wait, and when. A zeroed one is none: a timer, an interrupt, or something unknown.
 */
struct wait_edge {
    int64_t time_ns;
    thread_id thread; /* 0 if it was a batch */
    slice_id slice;   /* the batch or the call; 0 if only the thread is known */
    enum wait_source source;
    float probability; /* that it is right, or that another which serves as well is */
    bool inferred;
    bool is_habitual; /* that pool, with others at hand, ends most of the many waits there */
    bool is_server;   /* the thread only passes on what its clients do */
    /* The thread is a server that the sleeper asked as it went to sleep. So the sleeper depends on
     * it only from then on, and on none of its other clients. */
    bool is_reply;
};

/* A time in which a thread slept, or polled. */
struct wait {
    int64_t begin_ns, end_ns;
    int64_t turn_ns; /* of a poll: what ended it came within this long before its end */
    thread_id thread;
    const struct thread_state *sleep; /* NULL for a poll */
    bool spins;                       /* on memory, which only another thread can change */
};

static inline struct wait wait_of_sleep(const struct thread_state *sleep)
{
    return (struct wait){sleep->begin_ns, sleep->end_ns, 0, sleep->thread, .sleep = sleep};
}

/* A thread that may have ended a sleep, with the evidence of that one moment. */
struct waker_candidate {
    thread_id thread; /* 0 for nobody: a timer, an interrupt, or a thread outside the capture */
    const struct thread_state *run; /* its last to begin before the sleep ended */
    double odds;                    /* from what kind of thread and of sleep these are */
    double pool_share; /* of its pool's odds, which it shares with the others at hand */
    double likelihood; /* of what was seen, if it was this one */
    int64_t acted_ns;  /* when it would have done so */
    uint64_t work;     /* the function that it had long been in, or 0 */
    bool had_event;    /* it began or stopped running just then, as it rarely does */
    bool passes_on;    /* it had only just been woken itself */
    bool just_began;   /* too lately to have done any work of its own */
    bool is_habitual;
    bool is_server; /* another candidate may have asked it to */
};

typedef VEC(struct waker_candidate) candidate_list;
