/* What a simulated thread can do through libc. Each then_*() adds to the actor's script, and
 * takes the stack of the game's function that makes the call. */
#pragma once

#include "machine.h"

/* A value that only grows, as behind a condition variable. A zeroed one is ready. */
struct event_count {
    int64_t value;
    struct wait_queue waiters;
};

struct mutex {
    thread_id owner;
    struct wait_queue waiters;
};

enum wait_style {
    WAIT_CONDITION,
    WAIT_SEMAPHORE,
    WAIT_TIMED, /* a condition with a timeout */
    WAIT_MUTEX,
    WAIT_JOIN,
    WAIT_TIMER,
    WAIT_SOCKET,
    WAIT_FILE,
    WAIT_GPU,
    WAIT_SPIN, /* these two only for a counter */
    WAIT_NAPS,
};

static inline stack_id actor_call(struct actor *actor, stack_id caller, const char *calls)
{
    return stacks_call(actor->machine->recorder->stacks, caller, calls);
}

/* The stack of a new thread, down to `calls`. */
stack_id actor_entry(struct actor *actor, const char *calls);
struct sleep_site actor_sleep_site(struct actor *actor, stack_id stack, enum wait_style style);

void then_run(struct actor *actor, double ms, stack_id stack, enum leaves leaves);
void then_work(struct actor *actor, double ms, stack_id stack);
void then_run_in_kernel(struct actor *actor, double ms);
void then_sleep(struct actor *actor, double ms, stack_id stack, enum wait_style style);
void then_read(struct actor *actor, double ms, stack_id stack, const char *path);

void then_count(struct actor *actor, struct event_count *counter);
/* Waits until the counter has reached `value`. */
void then_await(struct actor *actor, struct event_count *counter, int64_t value, stack_id stack,
                enum wait_style style);
void then_lock(struct actor *actor, struct mutex *mutex, stack_id stack);
void then_unlock(struct actor *actor, struct mutex *mutex);

/* `waker` is NULL for an interrupt. */
void event_count_add(struct event_count *counter, struct actor *waker);
