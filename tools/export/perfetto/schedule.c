#include "export/perfetto/schedule.h"

#include "util/alloc.h"

enum {
    PACKET_FTRACE_EVENTS = 1,
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    EVENT_TIMESTAMP = 1,
    EVENT_PID = 2,
    EVENT_SWITCH = 4,
    EVENT_WAKING = 20,

    SWITCH_PREV_NAME = 1,
    SWITCH_PREV_PID = 2,
    SWITCH_PREV_PRIORITY = 3,
    SWITCH_PREV_STATE = 4,
    SWITCH_NEXT_NAME = 5,
    SWITCH_NEXT_PID = 6,
    SWITCH_NEXT_PRIORITY = 7,
    WAKING_NAME = 1,
    WAKING_PID = 2,
    WAKING_PRIORITY = 3,
    DEFAULT_PRIORITY = 120,

    /* Task states of Linux 4.4, which Perfetto assumes of a trace that names no kernel. It has no
     * way to say "unknown", so that takes a state that no game's thread is ever in. */
    TASK_RUNNABLE = 0,
    TASK_SLEEPING = 1,
    TASK_DEAD = 16,
    TASK_NO_LOAD = 1024,
    TASK_PREEMPTED = 2048,

    /* Perfetto refuses a trace with a higher number. */
    MAX_CPU = 1023,
};

struct nested {
    size_t bundle, event, details;
};

typedef VEC(const struct thread_state *) run_list;

static struct nested begin_event(struct perfetto_writer *writer, uint16_t cpu, int64_t time_ns,
                                 thread_id current, uint32_t field)
{
    byte_buffer *packet = &writer->packet;
    struct nested nested = {.bundle = pb_begin(packet, PACKET_FTRACE_EVENTS)};

    pb_uint(packet, BUNDLE_CPU, cpu);
    nested.event = pb_begin(packet, BUNDLE_EVENT);
    pb_uint(packet, EVENT_TIMESTAMP, (uint64_t)time_ns);
    pb_uint(packet, EVENT_PID, (uint32_t)writer->timeline->threads.items[current].tid);
    nested.details = pb_begin(packet, field);
    return nested;
}

static void end_event(struct perfetto_writer *writer, struct nested nested)
{
    pb_end(&writer->packet, nested.details);
    pb_end(&writer->packet, nested.event);
    pb_end(&writer->packet, nested.bundle);
    perfetto_writer_emit(writer);
}

/* Thread 0, the timeline's blank, has tid 0 and so stands for the idle task. */
static void put_thread(struct perfetto_writer *writer, thread_id id, uint32_t name_field,
                       uint32_t pid_field, uint32_t priority_field)
{
    const struct thread *thread = &writer->timeline->threads.items[id];

    if (thread->name)
        pb_string(&writer->packet, name_field,
                  strtab_get(&writer->timeline->strings, thread->name));
    pb_uint(&writer->packet, pid_field, (uint32_t)thread->tid);
    pb_uint(&writer->packet, priority_field, DEFAULT_PRIORITY);
}

static void write_switch(struct perfetto_writer *writer, uint16_t cpu, int64_t time_ns,
                         thread_id from, uint32_t from_state, thread_id to)
{
    struct nested nested = begin_event(writer, cpu, time_ns, from, EVENT_SWITCH);

    put_thread(writer, from, SWITCH_PREV_NAME, SWITCH_PREV_PID, SWITCH_PREV_PRIORITY);
    pb_uint(&writer->packet, SWITCH_PREV_STATE, from_state);
    put_thread(writer, to, SWITCH_NEXT_NAME, SWITCH_NEXT_PID, SWITCH_NEXT_PRIORITY);
    end_event(writer, nested);
}

static void write_waking(struct perfetto_writer *writer, const struct thread_state *woken)
{
    const struct thread_state *waker =
        schedule_state_at(&writer->timeline->schedule, woken->waker, woken->begin_ns);
    uint16_t cpu = waker && waker->cpu <= MAX_CPU ? waker->cpu : 0;
    struct nested nested = begin_event(writer, cpu, woken->begin_ns, woken->waker, EVENT_WAKING);

    put_thread(writer, woken->thread, WAKING_NAME, WAKING_PID, WAKING_PRIORITY);
    end_event(writer, nested);
}

static uint32_t state_after(const struct schedule *schedule, const struct thread_state *run)
{
    if (run->kind == THREAD_ASLEEP)
        return TASK_SLEEPING;
    if (run->exits)
        return TASK_DEAD;
    if (run == vec_last(&schedule->states) || run[1].thread != run->thread)
        return TASK_NO_LOAD;
    if (run[1].kind == THREAD_PREEMPTED)
        return TASK_PREEMPTED;
    return run[1].kind == THREAD_ASLEEP ? TASK_SLEEPING : TASK_NO_LOAD;
}

static int compare_runs(const void *a, const void *b)
{
    const struct thread_state *const *left = a, *const *right = b;

    if ((*left)->begin_ns != (*right)->begin_ns)
        return COMPARE((*left)->begin_ns, (*right)->begin_ns);
    return COMPARE((*right)->kind, (*left)->kind); /* sleeps first, while their CPU is free */
}

/* Perfetto learns of a sleep only from a switch. A thread that was asleep when recording began, or
 * began again, has none, and gets a run of no length. */
static bool is_unannounced_sleep(const struct schedule *schedule, const struct thread_state *state)
{
    return state->kind == THREAD_ASLEEP &&
           (state == schedule->states.items || state[-1].thread != state->thread ||
            state[-1].kind == THREAD_UNKNOWN);
}

/* Perfetto wants each switch to leave the thread that the CPU's last one entered, so every run
 * starts from the idle task and returns to it. Where the recording has no CPU numbers, a run takes
 * the first CPU that is free. */
static void write_runs(struct perfetto_writer *writer, const run_list *runs)
{
    int64_t *free_from_ns = xcalloc(MAX_CPU + 1, sizeof(*free_from_ns));

    vec_foreach (item, runs) {
        const struct thread_state *run = *item;
        uint16_t cpu = run->cpu <= MAX_CPU ? run->cpu : 0;

        while (run->cpu > MAX_CPU && cpu < MAX_CPU && free_from_ns[cpu] > run->begin_ns)
            cpu++;
        int64_t begin_ns = MAX(run->begin_ns, free_from_ns[cpu]);
        if (begin_ns >= run->end_ns)
            continue;
        write_switch(writer, cpu, begin_ns, 0, TASK_RUNNABLE, run->thread);
        free_from_ns[cpu] = run->kind == THREAD_RUNNING ? run->end_ns : begin_ns;
        write_switch(writer, cpu, free_from_ns[cpu], run->thread,
                     state_after(&writer->timeline->schedule, run), 0);
    }
    free(free_from_ns);
}

void perfetto_write_schedule(struct perfetto_writer *writer)
{
    run_list runs = {0};

    vec_foreach (state, &writer->timeline->schedule.states) {
        if (state->kind == THREAD_RUNNING ||
            is_unannounced_sleep(&writer->timeline->schedule, state))
            vec_push(&runs, state);
        else if (state->kind == THREAD_WOKEN)
            write_waking(writer, state);
    }
    vec_sort(&runs, compare_runs);
    write_runs(writer, &runs);
    vec_finish(&runs);
}
