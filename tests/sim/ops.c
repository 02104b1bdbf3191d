#include "ops.h"

#define NAP_NS 500000
#define FUTEX_WAIT "__futex_abstimed_wait_common@c;__futex_abstimed_wait_common64@c"

static const struct {
    const char *calls, *system_call;
    enum sleep_cause cause;
    bool is_untimed;
    const char *file;
} styles[] = {
    [WAIT_CONDITION] = {"pthread_cond_wait@c;" FUTEX_WAIT, "futex", SLEEP_FUTEX, true},
    [WAIT_SEMAPHORE] = {"syscall@c", "futex", SLEEP_FUTEX, true},
    [WAIT_TIMED] = {"pthread_cond_timedwait@c;" FUTEX_WAIT, "futex", SLEEP_FUTEX},
    [WAIT_MUTEX] = {"pthread_mutex_lock@c;__GI___lll_lock_wait@c;futex_wait@c", "futex",
                    SLEEP_FUTEX, true},
    [WAIT_JOIN] = {"__pthread_clockjoin_ex@c;" FUTEX_WAIT, "futex", SLEEP_FUTEX, true},
    [WAIT_TIMER] = {"__nanosleep@c;clock_nanosleep@c", "clock_nanosleep", SLEEP_TIMER},
    [WAIT_SOCKET] = {"__poll@c", "poll", SLEEP_POLL},
    [WAIT_FILE] = {"pread64@c", "pread64", SLEEP_FILE},
    [WAIT_GPU] = {"wait@r;drmSyncobjTimelineWait@d;drmIoctl@d;ioctl@c", "ioctl", SLEEP_DEVICE,
                  .file = "/dev/dri/renderD128"},
};

stack_id actor_entry(struct actor *actor, const char *calls)
{
    return actor_call(actor, actor_call(actor, 0, "clone3@c;start_thread@c"), calls);
}

struct sleep_site actor_sleep_site(struct actor *actor, stack_id stack, enum wait_style style)
{
    struct strtab *strings = &actor->machine->recorder->timeline->strings;

    return (struct sleep_site){
        .stack = actor_call(actor, stack, styles[style].calls),
        .detail = {.call = strtab_add(strings, styles[style].system_call),
                   .file = styles[style].file ? strtab_add(strings, styles[style].file) : 0,
                   .cause = (uint8_t)styles[style].cause,
                   .is_untimed = styles[style].is_untimed},
    };
}

static bool is_left_out(const struct machine *machine, stack_id stack)
{
    const struct timeline *timeline = machine->recorder->timeline;

    for (; machine->without && stack; stack = profile_caller(&timeline->profile, stack)) {
        string_id name = profile_frame(&timeline->profile, stack)->name;
        if (!strcmp(strtab_get(&timeline->strings, name), machine->without))
            return true;
    }
    return false;
}

static void run(struct actor *actor, const struct op *op)
{
    actor_run(actor, is_left_out(actor->machine, op->stack) ? 1 : ms_to_ns(op->ms),
              (struct code){op->stack, (enum leaves)op->value});
}

void then_run(struct actor *actor, double ms, stack_id stack, enum leaves leaves)
{
    actor_then(actor, (struct op){run, stack, ms, .value = leaves});
}

void then_work(struct actor *actor, double ms, stack_id stack)
{
    then_run(actor, ms, stack, LEAVES_WORK);
}

void then_run_in_kernel(struct actor *actor, double ms)
{
    then_run(actor, ms, 0, LEAVES_NONE);
}

static void sleep_for(struct actor *actor, const struct op *op)
{
    struct sleep_site site = actor_sleep_site(actor, op->stack, (enum wait_style)op->value);

    if (op->text)
        site.detail.file = strtab_add(&actor->machine->recorder->timeline->strings, op->text);
    actor_sleep(actor, NULL, actor->machine->now_ns + ms_to_ns(op->ms), site);
}

void then_sleep(struct actor *actor, double ms, stack_id stack, enum wait_style style)
{
    actor_then(actor, (struct op){sleep_for, stack, ms, .value = style});
}

void then_read(struct actor *actor, double ms, stack_id stack, const char *path)
{
    actor_then(actor, (struct op){sleep_for, stack, ms, .value = WAIT_FILE, .text = path});
}

void event_count_add(struct event_count *counter, struct actor *waker)
{
    counter->value++;
    wait_queue_wake(&counter->waiters, waker, SIZE_MAX);
}

static void count(struct actor *actor, const struct op *op)
{
    event_count_add(op->object, actor);
}

void then_count(struct actor *actor, struct event_count *counter)
{
    actor_then(actor, (struct op){count, .object = counter});
}

static void await(struct actor *actor, const struct op *op)
{
    struct event_count *counter = op->object;

    if (counter->value >= op->value)
        return;
    if (op->style == WAIT_SPIN)
        actor_spin(actor, &counter->waiters, 0,
                   (struct code){actor_call(actor, op->stack, "Sync::Until"), LEAVES_SPIN});
    else if (op->style == WAIT_NAPS)
        actor_sleep(actor, NULL, actor->machine->now_ns + NAP_NS,
                    actor_sleep_site(actor, op->stack, WAIT_TIMER));
    else
        actor_sleep(actor, &counter->waiters, 0, actor_sleep_site(actor, op->stack, op->style));
    actor_then(actor, *op);
}

void then_await(struct actor *actor, struct event_count *counter, int64_t value, stack_id stack,
                enum wait_style style)
{
    actor_then(actor, (struct op){await, stack, .object = counter, .value = value, .style = style});
}

/* As in glibc, a thread that is running can take the mutex before the one that was woken for it. */
static void lock(struct actor *actor, const struct op *op)
{
    struct mutex *mutex = op->object;

    if (!mutex->owner) {
        mutex->owner = actor->id;
        return;
    }

    struct sleep_site site = actor_sleep_site(actor, op->stack, WAIT_MUTEX);
    site.owner = &mutex->owner;
    actor_sleep(actor, &mutex->waiters, 0, site);
    actor_then(actor, *op);
}

void then_lock(struct actor *actor, struct mutex *mutex, stack_id stack)
{
    actor_then(actor, (struct op){lock, stack, .object = mutex});
}

static void unlock(struct actor *actor, const struct op *op)
{
    struct mutex *mutex = op->object;

    mutex->owner = 0;
    wait_queue_wake(&mutex->waiters, actor, 1);
}

void then_unlock(struct actor *actor, struct mutex *mutex)
{
    actor_then(actor, (struct op){unlock, .object = mutex});
}
