/* What is planted in a simulated game, and the answer that a report should give for it. */
#pragma once

#include "engine.h"
#include "report/cause.h"

/* A game is of one kind. Those before `steady` have single slow frames. */
#define KINDS(X)                                                                                   \
    X(LONG_JOB, "long_job")                                                                        \
    X(SMALL_JOBS, "small_jobs")                                                                    \
    X(MORE_JOBS, "more_jobs")                                                                      \
    X(LONGER_FUNCTION, "longer_function")                                                          \
    X(LOCK_WORK, "lock_work")                                                                      \
    X(LOCK_READ, "lock_read")                                                                      \
    X(LOCK_SLEEP, "lock_sleep")                                                                    \
    X(SPIN_WAIT, "spin_wait")                                                                      \
    X(NAP_WAIT, "nap_wait")                                                                        \
    X(TASK_THREADS, "task_threads")                                                                \
    X(COLLECTOR, "collector")                                                                      \
    X(FILE_READ, "file_read")                                                                      \
    X(KERNEL, "kernel")                                                                            \
    X(COMPILE, "compile")                                                                          \
    X(GPU, "gpu")                                                                                  \
    X(SLEEP, "sleep")                                                                              \
    X(PREEMPTED, "preempted")                                                                      \
    X(STEADY, "steady")                                                                            \
    X(BURST, "burst")                                                                              \
    X(STEP, "step")                                                                                \
    X(CREEP, "creep")

enum kind {
#define X(id, name) KIND_##id,
    KINDS(X)
#undef X
    KIND_COUNT
};

/* Who spends a fault's time, and how the frame comes to wait for it. */
#define SITES(X)                                                                                   \
    X(MAIN, "on the main thread")                                                                  \
    X(RENDER, "while rendering")                                                                   \
    X(JOB, "in one job")                                                                           \
    X(JOBS, "in many jobs")                                                                        \
    X(AWAITED, "on a thread that is waited for")                                                   \
    X(SPUN_FOR, "on a thread that is spun for")                                                    \
    X(NAPPED_FOR, "on a thread that is napped for")                                                \
    X(LOCK_HOLDER, "under a lock")                                                                 \
    X(THREADS, "on new threads at once")                                                           \
    X(THREAD_SERIES, "on new threads in turn")                                                     \
    X(COLLECTOR, "with the world stopped")                                                         \
    X(GPU, "on the GPU")                                                                           \
    X(OUTSIDE, "in another program")

enum site {
#define X(id, name) SITE_##id,
    SITES(X)
#undef X
};

struct fault {
    enum kind kind; /* of a single slow frame, also where it recurs to make a slowdown */
    enum site site;
    unsigned stage;
    unsigned first_frame, last_frame;
    double ms; /* in each frame; a creep reaches this in its last */
    bool creeps, has_decoy;
    double piece_ms; /* of each job, thread or read; 0 if it is in one piece */

    enum cause cause;
    /* Each of these that is not NULL is a right culprit. With none, any is. */
    const char *function;
    const char *callee; /* which holds all or most of the function's time */
    const char *object; /* a file, a pipeline or a label */
};

typedef VEC(struct fault) fault_list;

/* Returns how many frames the game must have. */
unsigned faults_plan(fault_list *faults, enum kind kind, const struct engine *engine,
                     uint64_t *dice);
/* NULL if that frame has none. */
const struct fault *faults_find(const fault_list *faults, int64_t frame);
double fault_ms(const struct fault *fault, int64_t frame);

const char *kind_name(enum kind kind);
const char *site_name(enum site site);
