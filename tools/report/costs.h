/* Where time went: by stack, by name, and along a critical path. A zeroed table is empty. */
#pragma once

#include "report/cause.h"
#include "timeline/timeline.h"

/* A thread, or else a queue. */
struct executor {
    thread_id thread;
    queue_id queue;
};

/* One number for an executor, with queues after threads. 0 is none. */
static inline uint32_t lane_of(struct executor executor)
{
    return executor.queue ? 1u << 31 | executor.queue : executor.thread;
}

static inline bool executor_equals(struct executor a, struct executor b)
{
    return a.thread == b.thread && a.queue == b.queue;
}

struct cost {
    double ns;
    double inferred_ns; /* the part of it that rests on an inference */
    double doubtful_ns; /* the part that is expected not to be on the path */
    struct executor executor;
    stack_id stack;
    enum cause cause;
};

struct costs {
    VEC(struct cost) items;
    struct map ids;
};

struct ranked {
    string_id name;
    struct executor executor;
    enum cause cause;
    double ms, longest_ms;
    uint64_t count;      /* 0 where the time is not made of countable things */
    double inclusive_ms; /* with all that it calls or holds; only for the top of a usual path */
    unsigned pool_size;  /* if the executor stands for its pool */
};

struct ranking {
    VEC(struct ranked) items;
    struct map ids;
};

struct segment {
    int64_t begin_ns, end_ns;
    struct executor executor;
    enum cause cause;
    slice_id slice;
    /* The function, call, label, pipeline or file with most of its time, or else as "asleep". */
    const char *activity;
    bool inferred;
};

typedef VEC(struct segment) segment_list;

/* These leave the table empty, and fit for use. */
void costs_finish(struct costs *costs);
void ranking_finish(struct ranking *ranking);
