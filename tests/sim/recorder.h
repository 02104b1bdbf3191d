/* Writes to a timeline as much of a simulated machine as `qprof record` would see. Thread 0 is
 * outside the capture. It follows docs/reference/sampling.md and tools/record/offcpu. */
#pragma once

#include "stacks.h"
#include "util/time.h"

#define RECORDER_TICK_NS (4 * NS_PER_MS)

struct sleep_site {
    stack_id stack;
    struct sleep_detail detail;
    const thread_id *owner; /* of a mutex, which may change during the sleep */
};

/* Code that a thread runs. Stack 0 is the kernel. */
struct code {
    stack_id stack;
    enum leaves leaves;
};

struct recorded_thread {
    int64_t cpu_ns, next_sample_ns; /* in its own CPU time */
    int64_t asleep_ns;              /* since when; 0 once it is woken */
    struct sleep_site site;
    bool was_read, is_worker;
    int64_t usual_sleep_ns;
    unsigned recent_sleeps;
    int64_t next_chance_ns;
};

struct recorder {
    struct timeline *timeline;
    struct stacks *stacks;
    uint64_t dice;
    int64_t sample_period_ns;
    double losses_per_s;
    unsigned worker_readings; /* in each tick */

    VEC(struct recorded_thread) threads; /* by id */
    struct map stack_threads; /* by stack: the last thread that was read with it, or MANY_THREADS */
    size_t restless_turn, worker_turn;
    struct span loss; /* the latest */
    bool loses_switches;
    int64_t short_threads_ns, short_threads_since_ns, fast_timer_until_ns;
};

void recorder_finish(struct recorder *recorder);

thread_id recorder_add_thread(struct recorder *recorder, const char *name, thread_id parent,
                              int64_t now_ns);
/* For THREAD_RUNNING, THREAD_PREEMPTED and THREAD_EXITED. */
void recorder_switch(struct recorder *recorder, struct schedule_event event);
void recorder_sleep(struct recorder *recorder, struct schedule_event event, struct sleep_site site);
void recorder_wake(struct recorder *recorder, thread_id thread, thread_id waker, int64_t now_ns);
void recorder_run(struct recorder *recorder, thread_id thread, uint16_t cpu, struct span span,
                  struct code code);
/* Reads one of the thread's running totals, which has grown by `growth`. */
void recorder_read_total(struct recorder *recorder, thread_id thread, const char *name,
                         int64_t now_ns, double growth);
/* Is due every RECORDER_TICK_NS. */
void recorder_read_machine(struct recorder *recorder, int64_t now_ns, int64_t foreign_ns,
                           int64_t pressure_ns);
void recorder_tick(struct recorder *recorder, int64_t now_ns);
/* Makes the timeline ready to be analysed. */
void recorder_stop(struct recorder *recorder, int64_t now_ns);
