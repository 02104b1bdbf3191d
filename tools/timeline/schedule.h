/* When each thread ran, and why it did not. Part of the timeline. A zeroed one is empty.
 *
 * Readers add events in any order. schedule_build() turns them into states, which cover each
 * thread's time without gaps from its first event to its exit or the end of the recording. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "timeline/ids.h"
#include "util/strtab.h"
#include "util/vec.h"

enum thread_state_kind {
    THREAD_UNKNOWN, /* events were lost, or the kernel did not say why it left the CPU */
    THREAD_RUNNING,
    THREAD_PREEMPTED,
    THREAD_ASLEEP, /* where wake-ups were not recorded, up to when it ran again */
    THREAD_WOKEN,  /* woken or newly made, and waiting for a CPU */
    THREAD_EXITED, /* only in events */
};

/* What a sleeping thread waited for. Users' queries rely on these names. */
#define SLEEP_CAUSES(X)                                                                            \
    X(UNKNOWN, "")                                                                                 \
    X(OTHER, "other")                                                                              \
    X(FUTEX, "futex") /* a lock, a condition, a join or ntsync */                                  \
    X(TIMER, "timer") /* it chose to sleep */                                                      \
    X(POLL, "poll")   /* for any of several descriptors */                                         \
    X(PIPE, "pipe")   /* or a socket or an eventfd, and so another thread or process */            \
    X(FILE, "file")                                                                                \
    X(DEVICE, "device") /* such as the GPU's or a terminal */                                      \
    X(PAGE_FAULT, "page fault")                                                                    \
    X(STOPPED, "stopped") /* by a signal or a debugger */

enum sleep_cause {
#define X(id, name) SLEEP_##id,
    SLEEP_CAUSES(X)
#undef X
};

struct sleep_detail {
    string_id call;  /* the system call, such as "pread64" */
    string_id file;  /* the path of the file or device, where the call has one open */
    uint32_t object; /* equal for a process's waits on one futex or descriptor; 0 if not known */
    thread_id owner; /* of the mutex, when the sleep was read; 0 if not known */
    uint8_t cause;   /* enum sleep_cause */
    bool is_untimed; /* known to be a wait that only another thread can end */
};

struct thread_state {
    int64_t begin_ns, end_ns;
    thread_id thread;
    stack_id stack;            /* where it slept, if that is known */
    struct sleep_detail sleep; /* known for every long sleep, and for a share of short ones */
    thread_id waker;           /* who ended the sleep, or made the thread, if that was recorded */
    uint16_t cpu;              /* of a running thread */
    uint8_t kind;              /* enum thread_state_kind */
    bool exits;                /* the thread ends with this state */
};

/* From `time_ns` on, the thread is in the state `kind`. */
struct schedule_event {
    int64_t time_ns;
    thread_id thread;
    thread_id waker; /* for THREAD_WOKEN; 0 for an interrupt or a thread that is not known */
    uint16_t cpu;
    uint8_t kind;
};

typedef VEC(struct schedule_event) schedule_event_list;

/* The stack of the sleep that is going on at `time_ns`, or that ends the run going on then. */
struct sleep_stack {
    int64_t time_ns;
    thread_id thread;
    stack_id stack;
    struct sleep_detail sleep;
};

/* Any thread's events may be missing from this span. */
struct schedule_gap {
    int64_t begin_ns, end_ns;
};

struct thread_state_range {
    const struct thread_state *items;
    size_t count;
};

struct schedule {
    VEC(struct thread_state) states; /* by thread and then time */
    bool has_wakers;                 /* wake-ups were recorded */

    /* What readers add, and schedule_build() uses up. */
    VEC(schedule_event_list) events; /* by thread */
    VEC(struct sleep_stack) sleep_stacks;
    VEC(struct schedule_gap) gaps;
    int64_t end_ns;          /* of the recorded events */
    int64_t recorder_end_ns; /* nothing happened between the two, unless the events were cut off */
    bool is_cut_off;
};

const char *sleep_cause_name(enum sleep_cause cause);

static inline schedule_event_list *schedule_events_of(struct schedule *schedule, thread_id thread)
{
    while (schedule->events.count <= thread)
        vec_push(&schedule->events, (schedule_event_list){0});
    return &schedule->events.items[thread];
}

static inline void schedule_add_event(struct schedule *schedule, struct schedule_event event)
{
    schedule_event_list *events = schedule_events_of(schedule, event.thread);

    vec_push(events, event);
}

void schedule_build(struct schedule *schedule);
void schedule_finish(struct schedule *schedule);

/* A thread's states that overlap [begin_ns, end_ns). */
struct thread_state_range schedule_states(const struct schedule *schedule, thread_id thread,
                                          int64_t begin_ns, int64_t end_ns);

/* Whether the thread has any state in that time. */
static inline bool schedule_covers(const struct schedule *schedule, thread_id thread,
                                   int64_t begin_ns, int64_t end_ns)
{
    return schedule_states(schedule, thread, begin_ns, end_ns).count;
}

/* NULL where nothing was recorded. */
const struct thread_state *schedule_state_at(const struct schedule *schedule, thread_id thread,
                                             int64_t time_ns);
