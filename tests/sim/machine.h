/* Simulated CPUs, and a scheduler for the threads on them, which are called actors here.
 *
 * An actor plays a script of ops. An op's step takes no time. It may make one call of
 * actor_run(), actor_spin() or actor_sleep(), and may put further ops at the front of the script
 * with actor_then(). An actor exits when its script is empty. */
#pragma once

#include "events.h"
#include "recorder.h"
#include "util/alloc.h"

#define MACHINE_MAX_CPUS 64
#define MACHINE_START_NS (100LL * NS_PER_S)

struct actor;

/* All but `step` are its arguments. */
struct op {
    void (*step)(struct actor *actor, const struct op *op);
    stack_id stack;
    double ms;
    void *object;
    int64_t value;
    const char *text;
    unsigned style;
};

struct waiter {
    struct actor *actor;
    uint64_t wait; /* tells whether it is still in that wait */
};

/* First in, first out. A zeroed one is empty. */
struct wait_queue {
    VEC(struct waiter) waiters;
    size_t first;
    uint32_t object; /* the futex, for the recorder */
};

/* A sleep or a spin as it really was. */
struct true_wait {
    int64_t begin_ns, woken_ns;
    thread_id waker; /* 0 for a timer or an interrupt */
    bool is_spin, is_for_gpu;
};

struct actor {
    struct machine *machine;
    thread_id id; /* 0 outside the capture */
    VEC(struct true_wait) waits;
    int64_t call_begin_ns; /* of the Vulkan call that it is in */

    VEC(struct op) script; /* last op first */
    enum {
        ACTOR_OFF_CPU,
        ACTOR_RUNNING,
    } state;
    enum {
        ACTIVITY_NONE,
        ACTIVITY_RUN,
        ACTIVITY_SPIN,
        ACTIVITY_SLEEP,
    } activity;
    struct code code;
    int64_t left_ns, spin_until_ns;
    int64_t kernel_ns; /* owed for system calls, and run before the next op */
    int64_t on_cpu_ns, accounted_ns;
    uint16_t cpu;
    uint64_t wait, run; /* counts that outdate timers and waiters */
    struct true_wait current_wait;
};

struct machine {
    struct recorder *recorder;
    uint64_t dice;
    unsigned cpu_count;
    double wake_latency_ms; /* of an idle CPU, typically */

    int64_t now_ns;
    const char *without; /* as in struct game_options */
    bool is_stopped;
    struct events events;
    VEC(struct actor *) actors;
    struct actor *cpus[MACHINE_MAX_CPUS];
    struct wait_queue runnable;
    uint32_t object_count;
    int64_t foreign_ns,
        pressure_ns; /* others' CPU time, and the time in which some thread waited */
};

static inline int64_t ms_to_ns(double ms)
{
    return (int64_t)(ms * NS_PER_MS);
}

/* Plays until an op sets `is_stopped`. */
void machine_play(struct machine *machine);
void machine_finish(struct machine *machine);

/* One with no name belongs to another program. `parent` may be NULL. */
struct actor *machine_spawn(struct machine *machine, struct actor *parent, const char *name,
                            struct op op);
/* Ends up to `count` waits, and returns how many. `waker` is NULL for an interrupt. */
size_t wait_queue_wake(struct wait_queue *queue, struct actor *waker, size_t count);

void actor_then(struct actor *actor, struct op op);
void actor_run(struct actor *actor, int64_t ns, struct code code);
/* These last until `queue` is woken, or until `until_ns`. Either may be 0. */
void actor_spin(struct actor *actor, struct wait_queue *queue, int64_t until_ns, struct code code);
void actor_sleep(struct actor *actor, struct wait_queue *queue, int64_t until_ns,
                 struct sleep_site site);

void wait_queue_finish(struct wait_queue *queue);
