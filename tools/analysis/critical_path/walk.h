/* Walks back in time through whatever held a thread or a batch up: from a wait to what signalled
 * it, from a batch to its submit, from a sleep to its waker. Only one thing holds anything up at a
 * time, so the steps cover the time that is walked, with no gap and no overlap. */
#pragma once

#include "analysis/base/context.h"

#define MOST_OPEN_LINKS 8

/* A wait that was left for what is thought to have ended it. Until the wait's beginning, the walk
 * rests on that edge. There it goes back to the waiter, so a wrong guess misleads it for no longer
 * than the wait lasted. Only a habitual edge is trusted beyond that. */
struct open_link {
    int64_t begin_ns;
    thread_id waiter; /* 0 to stay where the edge led */
    float probability;
};

/* A moment of a thread, or of a batch and its wait for the queue. */
struct point {
    int64_t time_ns;
    thread_id thread;
    slice_id batch;
    bool inferred; /* a link on the way here was */
    /* On a server: the sleep of the thread whose request it is answering, or NULL. */
    const struct thread_state *request;
    /* The server that the walk last went to, and the sleep that led there; or 0 and NULL. */
    thread_id server;
    const struct thread_state *client;
    struct open_link links[MOST_OPEN_LINKS]; /* those that are not certain, the first taken first */
    unsigned link_count;
};

enum step_kind {
    STEP_RUNNING,
    STEP_PREEMPTED,
    STEP_WAKING, /* it had been signalled, and did not run yet */
    STEP_ASLEEP,
    STEP_STOPPED, /* with its whole process, by a signal or a debugger */
    STEP_UNSEEN,  /* the capture does not tell what the thread did */
    STEP_BATCH,
    STEP_QUEUED, /* the batch had not begun */
};

struct step {
    int64_t begin_ns, end_ns;
    const struct thread_state *state;
    struct executor executor;
    slice_id slice;    /* the call, the batch or its wait */
    string_id about;   /* the pipeline, or the file */
    float probability; /* that it is on the path */
    uint8_t kind;      /* enum step_kind */
    uint8_t cause;     /* enum cause */
    bool inferred;
};

typedef VEC(struct step) step_list;

/* Gives the step that ends at `at` and moves `at` to its beginning, which is no earlier than
 * `floor_ns`. That must lie before `at`. */
struct step walk_back(struct analysis *analysis, struct point *at, int64_t floor_ns);

/* Gives the step that ends at `at`, and follows no link. A wait that another ended is one step, and
 * `awaited` gets that other. It is zeroed for all else. */
struct step walk_in_place(struct analysis *analysis, struct point at, int64_t floor_ns,
                          struct executor *awaited);

/* What took place in a step, such as "asleep" or "vkQueueSubmit". */
const char *step_activity(const struct analysis *analysis, const struct step *step);
