/* The timeline, indexed for the questions that later stages ask of it. It borrows the timeline. */
#pragma once

#include "link/index/slice_index.h"
#include "util/alloc.h"

struct edge_range {
    const struct edge *items;
    size_t count;
};

/* A span in which a signal or a debugger held a process. */
struct stop {
    int64_t begin_ns, end_ns;
    process_id process;
    thread_id thread; /* the first that was seen to stop */
};

struct lookup {
    const struct timeline *timeline;
    slice_index calls;        /* by thread: Vulkan calls, and Wine's waits and reads */
    slice_index coarse_waits; /* by thread: those of Wine's that are not among the calls */
    slice_index tasks;        /* by thread */
    slice_index jit_loads;    /* by thread */
    slice_index gpu;          /* by track: batches, their waits and their labels */
    slice_index losses;       /* by process; omissions too */
    slice_index drops;        /* by process: the losses that are no omissions */
    slice_index omissions;    /* by process */
    VEC(struct stop) stops;   /* by process and time, and apart */
    VEC(const struct thread_state *) read_sleeps; /* in the order of the states */
    VEC(struct edge) edges;
    VEC(struct presented_batch) presented;
    VEC(struct compile) compiles;
    slice_id *previous_batches; /* by slice */
    struct map queues, last_batches;
};

void lookup_init(struct lookup *lookup, const struct timeline *timeline);
void lookup_finish(struct lookup *lookup);

struct edge_range lookup_edges_to(const struct lookup *lookup, slice_id slice);

/* 0 unless the slice is on a queue's track of batches. */
queue_id lookup_queue_of(const struct lookup *lookup, slice_id slice);
/* When a batch was submitted, or where that is not known, when it began. */
int64_t lookup_submitted_ns(const struct lookup *lookup, slice_id batch);
/* The last batch that a present waits for, or 0. */
slice_id lookup_last_batch(const struct lookup *lookup, slice_id present);
/* Of the batches that finish a frame of this process, the last to end in (begin_ns, end_ns]. */
slice_id lookup_presented_batch(const struct lookup *lookup, process_id process, int64_t begin_ns,
                                int64_t end_ns);
/* What a thread was compiling just before `time_ns`, or NULL. */
const struct compile *lookup_compile(const struct lookup *lookup, thread_id thread,
                                     int64_t time_ns);
/* Whether events of the process, or of the whole capture, are missing from the span. */
bool lookup_has_loss(const struct lookup *lookup, process_id process, int64_t begin_ns,
                     int64_t end_ns);
/* The same, but only for events that were lost against the recorder's will. */
bool lookup_has_drop(const struct lookup *lookup, process_id process, int64_t begin_ns,
                     int64_t end_ns);
/* The process's last stop that began before `time_ns`, or NULL. */
const struct stop *lookup_stop_before(const struct lookup *lookup, process_id process,
                                      int64_t time_ns);
/* Where the first loss of any kind in the span begins, or else `end_ns`. */
int64_t lookup_whole_until(const struct lookup *lookup, process_id process, int64_t begin_ns,
                           int64_t end_ns);
/* Whether the process's events were left out on purpose, in any of the span. */
bool lookup_has_omission(const struct lookup *lookup, process_id process, int64_t begin_ns,
                         int64_t end_ns);

static inline bool sleep_was_read(const struct thread_state *sleep)
{
    return sleep->stack || sleep->sleep.cause;
}

static inline const struct slice *lookup_slice(const struct lookup *lookup, slice_id slice)
{
    return &lookup->timeline->slices.items[slice];
}

static inline const struct gpu_queue *lookup_queue(const struct lookup *lookup, queue_id queue)
{
    return &lookup->timeline->graphics.queues.items[queue - 1];
}

static inline process_id lookup_process_of(const struct lookup *lookup, thread_id thread)
{
    return lookup->timeline->threads.items[thread].process;
}

static inline const char *lookup_text(const struct lookup *lookup, string_id text)
{
    return strtab_get(&lookup->timeline->strings, text);
}

/* Whether a Vulkan call does nothing but wait. */
static inline bool slice_is_wait(const struct slice *call)
{
    return call->role == ROLE_WAIT || call->role == ROLE_EXTERNAL_WAIT ||
           call->role == ROLE_SWAPCHAIN;
}
