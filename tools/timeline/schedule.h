/* When each thread ran, and why it did not. Part of the timeline. A zeroed one is empty.
 *
 * Readers add events in any order. schedule_build() turns them into states, which cover each
 * thread's time without gaps from its first event to its exit or the end of the recording. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "timeline/ids.h"
#include "util/vec.h"

enum thread_state_kind {
    THREAD_UNKNOWN, /* events were lost, or the kernel did not say why it left the CPU */
    THREAD_RUNNING,
    THREAD_PREEMPTED,
    THREAD_ASLEEP, /* where wake-ups were not recorded, up to when it ran again */
    THREAD_WOKEN,  /* woken or newly made, and waiting for a CPU */
    THREAD_EXITED, /* only in events */
};

struct thread_state {
    int64_t begin_ns, end_ns;
    thread_id thread;
    stack_id stack;  /* where it slept, if that is known */
    thread_id waker; /* who ended the sleep, or made the thread, if that was recorded */
    uint16_t cpu;    /* of a running thread */
    uint8_t kind;    /* enum thread_state_kind */
    bool exits;      /* the thread ends with this state */
};

/* From `time_ns` on, the thread is in the state `kind`. */
struct schedule_event {
    int64_t time_ns;
    thread_id thread;
    thread_id waker; /* for THREAD_WOKEN; 0 for an interrupt or a thread that is not known */
    uint16_t cpu;
    uint8_t kind;
};

/* The stack of the sleep that is going on at `time_ns`, or that ends the run going on then. */
struct sleep_stack {
    int64_t time_ns;
    thread_id thread;
    stack_id stack;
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
    VEC(struct schedule_event) events;
    VEC(struct sleep_stack) sleep_stacks;
    VEC(struct schedule_gap) gaps;
    int64_t end_ns; /* of the recording */
};

void schedule_build(struct schedule *schedule);
void schedule_finish(struct schedule *schedule);

/* A thread's states that overlap [begin_ns, end_ns). */
struct thread_state_range schedule_states(const struct schedule *schedule, thread_id thread,
                                          int64_t begin_ns, int64_t end_ns);
/* NULL where nothing was recorded. */
const struct thread_state *schedule_state_at(const struct schedule *schedule, thread_id thread,
                                             int64_t time_ns);
