#include "job_system.h"

#define TAKE_MS 0.001
#define STEAL_MS 0.003
#define WAKE_FAN_OUT 2

static void push_job(struct job_queue *queue, struct op job)
{
    if (queue->first == queue->jobs.count)
        queue->first = queue->jobs.count = 0;
    vec_push(&queue->jobs, job);
}

static bool has_jobs(const struct job_queue *queue)
{
    return queue->first < queue->jobs.count;
}

static void wake_workers(struct job_system *system, struct actor *waker, size_t count)
{
    count -= wait_queue_wake(&system->spinning, waker, count);
    wait_queue_wake(&system->sleeping, waker,
                    system->engine->steals ? MIN(count, WAKE_FAN_OUT) : count);
}

static void finish_job(struct actor *actor, const struct op *op)
{
    struct job_system *system = op->object;

    if (!--system->unfinished)
        event_count_add(&system->joins, actor);
}

static void then_job(struct actor *actor, struct op job, stack_id stack)
{
    job.stack = actor_call(actor, stack, "Job::Execute");
    actor_then(actor, job);
}

/* An owner takes its newest job, and all others take the oldest. */
static void take_job(struct job_system *system, struct actor *actor, size_t own, stack_id stack)
{
    size_t index = own % system->queues.count;

    while (!has_jobs(&system->queues.items[index]))
        index = (index + 1) % system->queues.count;

    struct job_queue *queue = &system->queues.items[index];
    bool steals = system->engine->steals, is_theft = steals && index != own;
    struct op job = queue->jobs.items[steals && !is_theft ? --queue->jobs.count : queue->first++];

    if (--system->queued && steals)
        wake_workers(system, actor, MIN(system->queued, WAKE_FAN_OUT));
    then_run(actor, is_theft ? STEAL_MS : TAKE_MS,
             actor_call(actor, stack, is_theft ? "Deque::Steal" : "Deque::Pop"), LEAVES_NONE);
    then_job(actor, job, stack);
    actor_then(actor, (struct op){finish_job, .object = system});
}

/* `value` is the worker's number, and `style` says whether it has spun already. */
static void work(struct actor *actor, const struct op *op)
{
    struct job_system *system = op->object;
    struct op again = *op;

    again.style = false;
    if (system->queued) {
        take_job(system, actor, (size_t)op->value, op->stack);
    } else if (has_jobs(&system->background)) {
        then_job(actor, system->background.jobs.items[system->background.first++], op->stack);
    } else if (system->engine->worker_spin_ms > 0 && !op->style) {
        actor_spin(actor, &system->spinning,
                   actor->machine->now_ns + ms_to_ns(system->engine->worker_spin_ms),
                   (struct code){actor_call(actor, op->stack, "Worker::Next"), LEAVES_SPIN});
        again.style = true;
    } else {
        stack_id stack = actor_call(actor, op->stack, "Worker::Next");
        actor_sleep(actor, &system->sleeping, 0,
                    actor_sleep_site(actor, stack, system->engine->wait_style));
    }
    actor_then(actor, again);
}

void job_system_start(struct job_system *system, const struct engine *engine, struct actor *parent)
{
    stack_id stack = actor_entry(parent, "Thread::Main;Worker::Run");

    system->engine = engine;
    for (unsigned i = 0; i < engine->workers; i++) {
        char name[24];

        if (!i || engine->steals)
            vec_push(&system->queues, (struct job_queue){0});
        snprintf(name, sizeof(name), "Worker %u", i);
        machine_spawn(parent->machine, parent, name,
                      (struct op){work, stack, .object = system, .value = i});
    }
}

void job_system_finish(struct job_system *system)
{
    vec_foreach (queue, &system->queues)
        vec_finish(&queue->jobs);
    vec_finish(&system->queues);
    vec_finish(&system->background.jobs);
    wait_queue_finish(&system->spinning);
    wait_queue_finish(&system->sleeping);
    wait_queue_finish(&system->joins.waiters);
}

void job_system_add(struct job_system *system, struct op job)
{
    push_job(&system->queues.items[system->next_queue++ % system->queues.count], job);
    system->queued++;
    system->unfinished++;
}

static void help(struct actor *actor, const struct op *op)
{
    struct job_system *system = op->object;

    if (system->queued) {
        take_job(system, actor, system->queues.count, op->stack);
        actor_then(actor, *op);
    }
}

void job_system_fork_and_join(struct job_system *system, struct actor *actor, stack_id stack)
{
    const struct engine *engine = system->engine;

    wake_workers(system, actor, system->queued);
    stack = actor_call(actor, stack, "Jobs::Complete");
    if (engine->main_helps)
        actor_then(actor, (struct op){help, stack, .object = system});
    then_await(actor, &system->joins, system->joins.value + 1, stack,
               engine->main_spins ? WAIT_SPIN : engine->wait_style);
}

void job_system_run_in_background(struct job_system *system, struct actor *actor, struct op job)
{
    push_job(&system->background, job);
    wake_workers(system, actor, 1);
}
