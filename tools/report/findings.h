/* What the analysis concludes about a process. */
#pragma once

#include "report/frames.h"
#include "timeline/owner.h"

/* From this confidence on, an answer counts as sure. */
#define SURE_CONFIDENCE 0.9
/* And from this one as likely. */
#define LIKELY_CONFIDENCE 0.6

/* The culprit where a signal or a debugger held the process. */
#define STOPPED_NAME "process stopped"

/* What was going on around the program, and explains its slow frames. Users' scripts rely on these
 * names. */
#define CONDITIONS(X)                                                                              \
    X(NONE, NULL)                                                                                  \
    X(CPU_RIVAL, "cpu_rival") /* another program had the CPUs */                                   \
    X(CPU_QUOTA, "cpu_quota")                                                                      \
    X(CPU_STOLEN, "cpu_stolen") /* by a virtual machine's host */                                  \
    X(CPU_CLOCK, "cpu_clock")                                                                      \
    X(SLOW_CORE, "slow_core")                                                                      \
    X(RECLAIM, "reclaim")                                                                          \
    X(SWAP, "swap")                                                                                \
    X(SPLIT_LOCK, "split_lock")                                                                    \
    X(GPU_RIVAL, "gpu_rival")                                                                      \
    X(GPU_CLOCK, "gpu_clock")                                                                      \
    X(GPU_EVICTION, "gpu_eviction")

enum condition {
#define X(id, name) CONDITION_##id,
    CONDITIONS(X)
#undef X
};

/* The next step for each of them, as a sentence. One may be NULL. */
struct advice {
    const char *player, *developer;
};

/* What can be said of a culprit such as "libfoo.so+0x1a2b", or of such code that a named culprit
 * called and spent its time in. A zeroed one is none. */
struct unnamed_code {
    const char *module, *build_id;
    enum owner owner;          /* of the module; the hitch may be another's fault */
    const char *under, *calls; /* the nearest functions or Vulkan calls that have names */
    const char *remedy;        /* how to get its symbols */
};

/* Texts belong to the report or its timeline, or are constants. Those that do not apply are NULL.
 */
/* Something of which a slow frame gave the GPU much more than usual frames do. */
struct work_change {
    const char *what; /* users' scripts rely on these names */
    double amount, usual;
};

#define MAX_WORK_CHANGES 10

struct hitch {
    const struct series *series;
    const struct frame_row *row;
    enum measure measure; /* in which it was found */
    double ms, usual_ms;

    enum cause cause;
    struct executor executor;
    const char *culprit; /* never NULL */
    double culprit_ms;
    stack_id stack;
    stack_id job; /* the culprit or a callee of it, which a pool may have run on its behalf */
    enum owner owner;
    enum condition condition;
    const char *rival_program; /* which had the CPUs or the GPU */
    double confidence;         /* the probability that cause and culprit are right */
    bool inferred;
    double shares[CAUSE_COUNT]; /* of the extra time; they add up to 1 */
    segment_list path;
    const char *note; /* why no more can be said */

    thread_id waiter;   /* the next thread on the path */
    thread_id rival;    /* which had the CPU, for `preempted` */
    unsigned pool_size; /* of the executor's pool, if it is in one */
    const char *call;   /* the Vulkan call or Wine wait that the time was in */
    const char *task;   /* ITT's */
    const char *jit;    /* what a runtime's compiler was making; empty if that is not known */
    bool jit_inferred;  /* that name is a guess, since a perf map has no times */
    unsigned compiles;  /* how many pipelines and shaders were made */
    const struct heap_reading *heap; /* that was near its budget, or over it */

    struct work_change work_changes[MAX_WORK_CHANGES];
    unsigned work_change_count;
    bool is_untimed;       /* the culprit is what grew most in a region that was timed as a whole */
    const char *first_use; /* a pipeline that the GPU had never run before */

    struct unnamed_code unnamed;
    const struct advice *advice; /* equal advice has one address */
};

typedef VEC(struct hitch) hitch_list;

static inline double hitch_extra_ms(const struct hitch *hitch)
{
    return hitch->ms - hitch->usual_ms;
}

/* Whether it is so long that a player would not call it a hitch. */
static inline bool hitch_is_freeze(const struct hitch *hitch)
{
    return hitch->measure != MEASURE_LATENCY && hitch_extra_ms(hitch) >= 250 &&
           hitch->ms >= 2 * hitch->usual_ms;
}

/* A stretch of frames that are slower than those before it. */
struct slowdown {
    const struct frame_row *first_row, *last_row;
    const struct frame_row *first_level_row, *last_level_row; /* those that `blame.ms` is of */
    bool is_followed;   /* its cause was seen in its frames to the last, whatever their level */
    bool is_creep;      /* the frames got slower little by little */
    struct hitch blame; /* of its frames' mean; `ms` and `usual_ms` are medians */
};

typedef VEC(struct slowdown) slowdown_list;

/* How many of the others cost more time in all. */
size_t slowdown_rank(const slowdown_list *slowdowns, const struct slowdown *slowdown);

/* Hitches that share a cause, a culprit and an owner. */
struct group {
    VEC(const struct hitch *) hitches; /* in order of time */
    const struct hitch *worst;
    double extra_ms;
    double period_ms;       /* 0 unless they recur evenly in time, */
    uint64_t period_frames; /* or at an exact count of frames */
};

typedef VEC(struct group) group_list;

/* What an owner's hitches and slowdowns added to the run. */
struct owner_time {
    enum owner owner;
    double ms;
};

/* All that one piece of advice would mend. */
struct next_step {
    const struct advice *advice;
    VEC(const char *) culprits; /* no two alike, the costliest hitches' first */
    double ms;
};

/* A frame that never ended. A zeroed one is none. */
struct freeze {
    double ms;
    double kept_ms;     /* the flight recorder keeps only the beginning, which the rest is about */
    bool may_be_longer; /* recording was off at its beginning or its end */
    bool ended_unseen;
    bool was_spinning;     /* for a thread that never answered */
    thread_id lock_holder; /* of the mutex that the path ends at */
    bool may_be_slow_gpu;  /* its batch may well have ended, given more time */
    bool has_no_frames;    /* it is the program's Vulkan work that stopped */
    bool inferred;
    struct hitch blame;   /* of the first of `costs`; it has no row */
    struct ranking costs; /* of the presenting thread's path, or with no frame the main thread's */
};

/* Users' scripts rely on these names. */
#define BOUNDS(X)                                                                                  \
    X(UNKNOWN, "unknown")                                                                          \
    X(CPU, "cpu")                                                                                  \
    X(GPU, "gpu")                                                                                  \
    X(PRESENT, "present")                                                                          \
    X(SERIAL, "serial")                                                                            \
    X(WAITING, "waiting")

enum bound {
#define X(id, name) BOUND_##id,
    BOUNDS(X)
#undef X
    BOUND_COUNT
};

struct verdict {
    enum bound bound;
    double frame_share;         /* of the time, in frames that are bound so */
    double shares[CAUSE_COUNT]; /* of the critical path, in all ordinary frames */
    double cpu_side_share;      /* the same, for all that threads did but wait */
    struct executor executor;   /* that matters most to the bound */
    const char *culprit;        /* where it waits, or NULL */
    enum pacer pacer;
    double slack_ms;   /* how much more work a paced frame has room for */
    bool is_unsampled; /* whether the thread ran or slept is not known */
};

struct queue_use {
    queue_id queue;
    uint64_t batches, untimed_batches;
    double busy_ms, longest_ms;
    double held_ms; /* by semaphores */
};

struct busy_span {
    int64_t begin_ns, end_ns;
    slice_id first, last; /* the batches that begin and end it */
};

/* What is not known is empty. */
struct device_names {
    string_id name, driver, driver_info, engine, engine_release;
};

struct gpu_use {
    VEC(struct device_names) devices; /* no two alike */
    VEC(struct queue_use) queues;
    VEC(struct busy_span) spans; /* in order, and apart */
    double busy_ms, idle_ms;     /* from the first timed batch to the last */
    struct ranking idle; /* by cause and executor; the names are of calls, where it was in one */
};

const char *bound_name(enum bound bound);
const char *condition_name(enum condition condition);
const char *pacer_name(enum pacer pacer);
