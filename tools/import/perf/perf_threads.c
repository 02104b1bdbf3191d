#include "import/perf/perf_threads.h"

#include "util/alloc.h"

#define KERNEL_NAME_LENGTH 15

struct last_event {
    size_t number; /* an index in the thread's events, plus one */
    bool follows_skip;
};

void perf_threads_init(struct perf_threads *threads, struct timeline *timeline)
{
    *threads = (struct perf_threads){.timeline = timeline};
}

void perf_name_thread(struct timeline *timeline, thread_id id, string_id name)
{
    struct thread *thread = &timeline->threads.items[id];
    struct process *process = &timeline->processes.items[thread->process];
    const char *text = strtab_get(&timeline->strings, name);

    if (name && !thread->name_is_given &&
        strncmp(strtab_get(&timeline->strings, thread->name), text, KERNEL_NAME_LENGTH) != 0)
        thread->name = name;
    if (thread->tid == process->pid && !process->name)
        process->name = name;
}

static string_id last_name(struct perf_threads *threads, int32_t pid, int32_t tid)
{
    string_id name = map_get(&threads->names, (uint32_t)tid, (uint32_t)pid);

    return strtab_add(&threads->timeline->strings, strtab_get(&threads->strings, name));
}

void perf_threads_finish(struct perf_threads *threads)
{
    struct timeline *timeline = threads->timeline;

    for (thread_id id = 1; id < timeline->threads.count; id++) {
        const struct thread *thread = &timeline->threads.items[id];
        struct process *process = &timeline->processes.items[thread->process];

        perf_name_thread(timeline, id, last_name(threads, process->pid, thread->tid));
        if (!process->name)
            process->name = last_name(threads, process->pid, process->pid);
    }
    vec_finish(&threads->last_events);
    map_finish(&threads->names);
    strtab_finish(&threads->strings);
    map_finish(&threads->living);
    map_finish(&threads->scheduled);
}

uint16_t perf_cpu_number(uint32_t cpu)
{
    return (uint16_t)MIN(cpu, CPU_UNKNOWN);
}

/* A task that has been reaped has the id -1, and counts as the idle task. */
thread_id perf_threads_get(struct perf_threads *threads, const struct perf_record *record)
{
    if (record->pid < 0 || record->tid < 0)
        return timeline_thread(threads->timeline, 0, 0);
    return timeline_thread(threads->timeline, record->pid, record->tid);
}

/* The states that an excerpt leaves out become one that is unknown. */
static void keep_event(struct perf_threads *threads, struct schedule_event event)
{
    schedule_event_list *events = schedule_events_of(&threads->timeline->schedule, event.thread);

    while (threads->last_events.count <= event.thread)
        vec_push(&threads->last_events, (struct last_event){0});

    struct last_event *last = &threads->last_events.items[event.thread];
    struct schedule_event *before = last->number ? &events->items[last->number - 1] : NULL;
    bool skips = before && before->kind != THREAD_EXITED &&
                 !perf_threads_want(threads, before->time_ns, event.time_ns);

    if (skips && last->follows_skip) {
        *before = event;
        return;
    }
    if (skips)
        before->kind = THREAD_UNKNOWN;
    vec_push(events, event);
    *last = (struct last_event){events->count, skips};
}

static void add_event(struct perf_threads *threads, const struct perf_record *record,
                      enum thread_state_kind kind, thread_id waker)
{
    if (!threads->has_switches || record->pid <= 0 || record->tid <= 0 || !record->time_ns)
        return;

    thread_id known = map_get(&threads->living, (uint32_t)record->tid, 0);
    const struct timeline *timeline = threads->timeline;
    bool is_known =
        known &&
        timeline->processes.items[timeline->threads.items[known].process].pid == record->pid;
    struct schedule_event event = {
        .time_ns = record->time_ns,
        .thread = is_known ? known : perf_threads_get(threads, record),
        .waker = waker,
        .cpu = perf_cpu_number(record->cpu),
        .kind = (uint8_t)kind,
    };
    if (threads->timeline->is_excerpt)
        keep_event(threads, event);
    else
        schedule_add_event(&threads->timeline->schedule, event);

    if (is_known && kind != THREAD_EXITED)
        return;
    map_put(&threads->living, (uint32_t)record->tid, 0, kind == THREAD_EXITED ? 0 : event.thread);
    map_put(&threads->scheduled, (uint32_t)record->tid, 0, true);
}

/* A thread that was running when the recording began has no switch to say so. */
static void note_running(struct perf_threads *threads, const struct perf_record *record)
{
    if (threads->has_switches && !map_get(&threads->scheduled, (uint32_t)record->tid, 0))
        add_event(threads, record, THREAD_RUNNING, 0);
}

static enum thread_state_kind state_after_switch(const struct perf_threads *threads, uint16_t misc)
{
    if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
        return THREAD_RUNNING;
    if (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
        return THREAD_PREEMPTED;
    return threads->tells_preemption ? THREAD_ASLEEP : THREAD_UNKNOWN;
}

static void note_start(struct perf_threads *threads, const struct perf_record *record)
{
    thread_id thread = perf_threads_get(threads, record);
    struct timeline *timeline = threads->timeline;
    struct process *process = &timeline->processes.items[timeline->threads.items[thread].process];

    if (!process->started_ns)
        process->started_ns = record->time_ns;
}

static void apply_fork(struct perf_threads *threads, const struct perf_record *record)
{
    string_id name =
        map_get(&threads->names, (uint32_t)record->parent.tid, (uint32_t)record->parent.pid);

    if (name)
        map_put(&threads->names, (uint32_t)record->tid, (uint32_t)record->pid, name);
    if (record->pid != record->parent.pid && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
        note_start(threads, record);
    add_event(threads, record, THREAD_WOKEN,
              map_get(&threads->living, (uint32_t)record->parent.tid, 0));
}

void perf_threads_apply(struct perf_threads *threads, const struct perf_record *record)
{
    switch (record->type) {
    case PERF_RECORD_COMM:
        map_put(&threads->names, (uint32_t)record->tid, (uint32_t)record->pid,
                strtab_add(&threads->strings, record->name));
        if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
            note_running(threads, record);
            note_start(threads, record);
        }
        break;
    case PERF_RECORD_SAMPLE:
        note_running(threads, record);
        break;
    case PERF_RECORD_FORK:
        apply_fork(threads, record);
        break;
    case PERF_RECORD_EXIT:
        add_event(threads, record, THREAD_EXITED, 0);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        add_event(threads, record, state_after_switch(threads, record->misc), 0);
        break;
    default:
        break;
    }
}

void perf_threads_wake(struct perf_threads *threads, const struct perf_record *record,
                       const struct perf_waking *waking)
{
    struct schedule_event event = {
        .time_ns = record->time_ns,
        .thread = map_get(&threads->living, (uint32_t)waking->tid, 0),
        .cpu = CPU_UNKNOWN,
        .kind = THREAD_WOKEN,
    };

    if (!event.thread)
        return;
    if (!waking->by_interrupt && record->tid > 0)
        event.waker = perf_threads_get(threads, record);
    schedule_add_event(&threads->timeline->schedule, event);
    threads->timeline->schedule.has_wakers = true;
}
