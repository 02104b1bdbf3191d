/* Walks back in time through whatever held a thread or a batch up: from a wait to what signalled
 * it, from a batch to its submit, from a sleep to its waker. Only one thing holds anything up at a
 * time, so the steps cover the time that is walked, with no gap and no overlap. */
#pragma once

#include "analysis/cause.h"
#include "analysis/polling.h"
#include "analysis/wakers.h"

/* A moment of a thread, or of a batch and its wait for the queue. */
struct point {
    int64_t time_ns;
    thread_id thread;
    slice_id batch;
    bool inferred; /* a link on the way here was */
    /* On wineserver: the sleep of the thread whose request it is answering, or NULL. */
    const struct thread_state *request;
};

/* A thread, or else a queue. */
struct place {
    thread_id thread;
    queue_id queue;
};

static inline bool place_equals(struct place a, struct place b)
{
    return a.thread == b.thread && a.queue == b.queue;
}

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

/* What such a step is about, and the culprit of a hitch that it makes. */
#define STOPPED_NAME "process stopped"

struct step {
    int64_t begin_ns, end_ns;
    const struct thread_state *state;
    struct place place;
    slice_id slice;  /* the call, the batch or its wait */
    string_id about; /* the pipeline, or the file */
    uint8_t kind;    /* enum step_kind */
    uint8_t cause;   /* enum cause */
    bool inferred;
};

typedef VEC(struct step) step_list;

/* Not thread-safe, and not to be moved. */
struct walker {
    struct lookup lookup;
    struct functions functions;
    struct wakers wakers;
    poll_list polls;
    struct map call_stacks; /* by stack and call: the stack that shows that call */
};

/* Borrows the timeline. The analysis adds strings and made-up stacks to it. */
void walker_init(struct walker *walker, struct timeline *timeline, struct scope scope);
void walker_finish(struct walker *walker);

/* Gives the step that ends at `at` and moves `at` to its beginning, which is no earlier than
 * `floor_ns`. That must lie before `at`. */
struct step walk_back(struct walker *walker, struct point *at, int64_t floor_ns);

/* What took place in a step, such as "asleep" or "vkQueueSubmit". */
const char *step_activity(const struct walker *walker, const struct step *step);
/* Empty for no place. */
const char *walker_place_name(const struct walker *walker, struct place place);
