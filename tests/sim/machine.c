#include "machine.h"

#include "chance.h"

#define SCHEDULER_TICK_NS NS_PER_MS
#define WATCH_TICK_NS (20 * NS_PER_MS)
#define TIME_SLICE_NS (3 * NS_PER_MS)
#define SWITCH_NS 2000
#define WAKE_CALL_NS 2500 /* for each thread that it wakes */
#define SPAWN_NS 30000
#define TIMER_SLACK_NS 50000
#define CACHE_LINE_NS 200
/* How often a woken thread takes a busy CPU at once, and how often an idle one is slow to wake. */
#define WAKE_PREEMPTION_SHARE 0.6
#define DEEP_IDLE_SHARE 0.03

static void resume(struct actor *actor);

static void push_waiter(struct wait_queue *queue, struct actor *actor)
{
    if (queue->first == queue->waiters.count)
        queue->first = queue->waiters.count = 0;
    vec_push(&queue->waiters, (struct waiter){actor, actor->wait});
}

static struct actor *pop_waiter(struct wait_queue *queue)
{
    while (queue->first < queue->waiters.count) {
        struct waiter waiter = queue->waiters.items[queue->first++];
        if (waiter.wait == waiter.actor->wait)
            return waiter.actor;
    }
    return NULL;
}

void wait_queue_finish(struct wait_queue *queue)
{
    vec_finish(&queue->waiters);
}

static struct schedule_event switch_event(const struct actor *actor, enum thread_state_kind kind)
{
    return (struct schedule_event){actor->machine->now_ns, actor->id, 0, actor->cpu, (uint8_t)kind};
}

static void account(struct actor *actor)
{
    struct span span = {actor->accounted_ns, actor->machine->now_ns};

    actor->machine->foreign_ns += actor->id ? 0 : span.end_ns - span.begin_ns;
    recorder_run(actor->machine->recorder, actor->id, actor->cpu, span, actor->code);
    actor->left_ns -= span.end_ns - span.begin_ns;
    actor->accounted_ns = span.end_ns;
    actor->run++;
}

static void enter_cpu(void *object, uint64_t unused)
{
    struct actor *actor = object;

    (void)unused;
    actor->state = ACTOR_RUNNING;
    actor->on_cpu_ns = actor->accounted_ns = actor->machine->now_ns;
    actor->kernel_ns += SWITCH_NS;
    recorder_switch(actor->machine->recorder, switch_event(actor, THREAD_RUNNING));
    resume(actor);
}

static void dispatch(struct actor *actor, unsigned cpu, int64_t latency_ns)
{
    struct machine *machine = actor->machine;

    machine->cpus[cpu] = actor;
    actor->cpu = (uint16_t)cpu;
    events_add(&machine->events, (struct event){machine->now_ns + latency_ns, enter_cpu, actor});
}

static void leave_cpu(struct actor *actor)
{
    struct actor *next = pop_waiter(&actor->machine->runnable);

    actor->state = ACTOR_OFF_CPU;
    actor->machine->cpus[actor->cpu] = NULL;
    if (next)
        dispatch(next, actor->cpu, SWITCH_NS);
}

/* Its CPU must be given to another. */
static void preempt(struct actor *actor)
{
    account(actor);
    recorder_switch(actor->machine->recorder, switch_event(actor, THREAD_PREEMPTED));
    actor->state = ACTOR_OFF_CPU;
    push_waiter(&actor->machine->runnable, actor);
}

static void make_runnable(struct actor *actor, int64_t delay_ns)
{
    struct machine *machine = actor->machine;

    for (unsigned i = 0; i < machine->cpu_count; i++) {
        unsigned cpu = (actor->cpu + i) % machine->cpu_count;
        if (machine->cpus[cpu])
            continue;

        double ms = machine->wake_latency_ms * chance_noise(&machine->dice, 0.5) *
                    (chance_of(&machine->dice, DEEP_IDLE_SHARE) ? 6 : 1);
        dispatch(actor, cpu, delay_ns + SWITCH_NS + ms_to_ns(ms));
        return;
    }

    struct actor *victim = machine->cpus[chance_below(&machine->dice, machine->cpu_count)];
    if (victim->state == ACTOR_RUNNING && victim->activity != ACTIVITY_NONE &&
        victim->on_cpu_ns < machine->now_ns && chance_of(&machine->dice, WAKE_PREEMPTION_SHARE)) {
        preempt(victim);
        dispatch(actor, victim->cpu, 2 * SWITCH_NS);
    } else {
        push_waiter(&machine->runnable, actor);
    }
}

static void end_wait(struct actor *actor, const struct actor *waker)
{
    actor->current_wait.woken_ns = actor->machine->now_ns;
    actor->current_wait.waker = waker ? waker->id : 0;
    vec_push(&actor->waits, actor->current_wait);
}

static void end_activity(void *object, uint64_t run)
{
    struct actor *actor = object;

    if (run != actor->run)
        return;
    account(actor);
    if (actor->activity == ACTIVITY_SPIN)
        actor->wait++;
    actor->activity = ACTIVITY_NONE;
    resume(actor);
}

static void take_step(struct actor *actor)
{
    struct op op = actor->script.items[--actor->script.count];
    size_t low = actor->script.count;

    op.step(actor, &op);
    for (size_t high = actor->script.count; low + 1 < high; low++, high--) {
        op = actor->script.items[low];
        actor->script.items[low] = actor->script.items[high - 1];
        actor->script.items[high - 1] = op;
    }
}

static void resume(struct actor *actor)
{
    struct machine *machine = actor->machine;

    while (actor->activity == ACTIVITY_NONE) {
        if (actor->kernel_ns) {
            actor_run(actor, actor->kernel_ns, (struct code){0});
            actor->kernel_ns = 0;
        } else if (actor->script.count) {
            take_step(actor);
        } else {
            recorder_switch(machine->recorder, switch_event(actor, THREAD_EXITED));
            leave_cpu(actor);
            return;
        }
    }

    int64_t end_ns =
        actor->activity == ACTIVITY_RUN ? machine->now_ns + actor->left_ns : actor->spin_until_ns;
    if (actor->activity == ACTIVITY_SLEEP)
        leave_cpu(actor);
    else if (end_ns)
        events_add(&machine->events,
                   (struct event){MAX(end_ns, machine->now_ns), end_activity, actor, actor->run});
}

static void wake_sleeper(struct actor *actor, struct actor *waker)
{
    end_wait(actor, waker);
    actor->wait++;
    actor->activity = ACTIVITY_NONE;
    recorder_wake(actor->machine->recorder, actor->id, waker ? waker->id : 0,
                  actor->machine->now_ns);
    make_runnable(actor, waker ? waker->kernel_ns : 0);
    if (waker)
        waker->kernel_ns += WAKE_CALL_NS;
}

/* A spinner that is preempted keeps its place in the run queue, and so its count of waits. */
static void release_spinner(struct actor *actor, const struct actor *waker)
{
    end_wait(actor, waker);
    if (actor->state == ACTOR_RUNNING)
        account(actor);
    actor_run(actor, CACHE_LINE_NS, actor->code);
    if (actor->state == ACTOR_RUNNING)
        resume(actor);
}

size_t wait_queue_wake(struct wait_queue *queue, struct actor *waker, size_t count)
{
    size_t woken = 0;

    for (struct actor *actor; woken < count && (actor = pop_waiter(queue)); woken++) {
        if (actor->activity == ACTIVITY_SLEEP)
            wake_sleeper(actor, waker);
        else
            release_spinner(actor, waker);
    }
    return woken;
}

static void expire(void *object, uint64_t wait)
{
    struct actor *actor = object;

    if (wait == actor->wait)
        wake_sleeper(actor, NULL);
}

void actor_then(struct actor *actor, struct op op)
{
    vec_push(&actor->script, op);
}

void actor_run(struct actor *actor, int64_t ns, struct code code)
{
    actor->activity = ACTIVITY_RUN;
    actor->left_ns = ns;
    actor->code = code;
}

void actor_spin(struct actor *actor, struct wait_queue *queue, int64_t until_ns, struct code code)
{
    actor->activity = ACTIVITY_SPIN;
    actor->spin_until_ns = until_ns;
    actor->code = code;
    actor->current_wait = (struct true_wait){actor->machine->now_ns, .is_spin = true};
    if (queue)
        push_waiter(queue, actor);
}

void actor_sleep(struct actor *actor, struct wait_queue *queue, int64_t until_ns,
                 struct sleep_site site)
{
    struct machine *machine = actor->machine;

    actor->activity = ACTIVITY_SLEEP;
    actor->current_wait =
        (struct true_wait){machine->now_ns, .is_for_gpu = site.detail.cause == SLEEP_DEVICE};
    if (queue) {
        if (!queue->object)
            queue->object = ++machine->object_count;
        site.detail.object = queue->object;
        push_waiter(queue, actor);
    }
    if (until_ns) {
        until_ns = MAX(until_ns, machine->now_ns) + dice_roll(&machine->dice, 1, TIMER_SLACK_NS);
        events_add(&machine->events, (struct event){until_ns, expire, actor, actor->wait});
    }
    recorder_sleep(machine->recorder, switch_event(actor, THREAD_ASLEEP), site);
}

struct actor *machine_spawn(struct machine *machine, struct actor *parent, const char *name,
                            struct op op)
{
    struct actor *actor = xcalloc(1, sizeof(*actor));

    actor->machine = machine;
    if (name)
        actor->id =
            recorder_add_thread(machine->recorder, name, parent ? parent->id : 0, machine->now_ns);
    actor_then(actor, op);
    vec_push(&machine->actors, actor);
    if (parent)
        parent->kernel_ns += SPAWN_NS;
    make_runnable(actor, parent ? parent->kernel_ns : 0);
    return actor;
}

static void end_time_slices(struct machine *machine)
{
    unsigned first = chance_below(&machine->dice, machine->cpu_count);

    for (unsigned i = 0; i < machine->cpu_count; i++) {
        struct actor *actor = machine->cpus[(first + i) % machine->cpu_count], *next;

        if (actor && actor->state == ACTOR_RUNNING &&
            machine->now_ns - actor->on_cpu_ns >= TIME_SLICE_NS &&
            (next = pop_waiter(&machine->runnable))) {
            preempt(actor);
            dispatch(next, actor->cpu, SWITCH_NS);
        }
    }
}

static void tick(void *object, uint64_t count)
{
    struct machine *machine = object;

    end_time_slices(machine);
    if (machine->runnable.first < machine->runnable.waiters.count)
        machine->pressure_ns += SCHEDULER_TICK_NS;
    if (count % (WATCH_TICK_NS / SCHEDULER_TICK_NS) == 0)
        recorder_read_machine(machine->recorder, machine->now_ns, machine->foreign_ns,
                              machine->pressure_ns);
    if (count % (RECORDER_TICK_NS / SCHEDULER_TICK_NS) == 0)
        recorder_tick(machine->recorder, machine->now_ns);
    events_add(&machine->events,
               (struct event){machine->now_ns + SCHEDULER_TICK_NS, tick, machine, count + 1});
}

void machine_play(struct machine *machine)
{
    tick(machine, 0);
    while (!machine->is_stopped) {
        struct event event = events_take(&machine->events);

        machine->now_ns = event.time_ns;
        event.fire(event.object, event.value);
    }
}

void machine_finish(struct machine *machine)
{
    vec_foreach (actor, &machine->actors) {
        vec_finish(&(*actor)->waits);
        vec_finish(&(*actor)->script);
        free(*actor);
    }
    vec_finish(&machine->actors);
    vec_finish(&machine->events.heap);
    wait_queue_finish(&machine->runnable);
}
