#include "record/offcpu/sleep_stacks.h"

#include <unistd.h>

#include "common/layer_threads.h"
#include "util/alloc.h"
#include "util/time.h"

/* With the drain's tick, this catches sleeps from about 5 ms on. */
#define MIN_SLEEP_NS NS_PER_MS
/* Sleeps begun within one tick. */
#define RESTLESS_SLEEPS 2
/* Between readings of such a thread, unless it was last seen to wait for a file. */
#define RESTLESS_INTERVAL_NS (16 * NS_PER_MS)
#define LONGEST_USUAL_NS (100 * NS_PER_MS)
#define MEMORY_NS (200 * NS_PER_MS)
/* In a hitch all workers are overdue. So many take about a millisecond to read. */
#define MOST_OVERDUE 256
#define MANY_THREADS INT32_MAX

struct sleeper {
    struct noted_thread thread;
    int64_t since_ns; /* 0 unless it is asleep */
    int64_t usual_ns; /* about the longest of its recent sleeps */
    bool was_read;    /* in this sleep */
    bool is_ours;     /* one of qprof's own, whose sleeps are all alike */
    bool is_worker;
    uint32_t recent_sleeps;
    int64_t next_chance_ns;

    /* When its reading was taken, while that waits to be confirmed. Otherwise 0. */
    int64_t read_begin_ns, read_end_ns;
    struct live_thread *live; /* NULL until it is first read */
};

void sleep_stacks_init(struct sleep_stacks *stacks, const struct unwinder *unwinder,
                       struct perf_tasks *tasks, struct history *history)
{
    *stacks = (struct sleep_stacks){
        .history = history,
        .worker_readings = (size_t)(sysconf(_SC_NPROCESSORS_ONLN) + 1) / 2,
    };
    live_stack_init(&stacks->reader, unwinder, tasks);
}

void sleep_stacks_finish(struct sleep_stacks *stacks)
{
    vec_foreach (sleeper, &stacks->threads)
        live_thread_destroy(sleeper->live);
    thread_table_finish(&stacks->threads);
    map_finish(&stacks->stack_threads);
    live_stack_finish(&stacks->reader);
}

static bool is_shared(struct sleep_stacks *stacks, uint32_t stack, struct noted_thread thread)
{
    uint32_t known = map_get(&stacks->stack_threads, stack, (uint32_t)thread.pid);
    bool has_other = known && known != (uint32_t)thread.tid;

    map_put(&stacks->stack_threads, stack, (uint32_t)thread.pid,
            has_other ? MANY_THREADS : (uint32_t)thread.tid);
    return has_other;
}

static void keep_reading(struct sleep_stacks *stacks, struct sleeper *sleeper)
{
    const struct sleep_reading *reading = &sleeper->live->reading;
    enum noted_cause cause = reading->reason.cause;
    bool is_io = cause == NOTED_FILE || cause == NOTED_PAGE_FAULT;
    uint32_t stack =
        history_add_sleep(stacks->history, sleeper->since_ns, sleeper->thread, reading);

    sleeper->was_read = true;
    sleeper->is_worker = !is_io && cause != NOTED_STOPPED && !reading->is_cut &&
                         !reading->reason.owner && is_shared(stacks, stack, sleeper->thread);
    if (!is_io)
        sleeper->next_chance_ns = sleeper->read_begin_ns + RESTLESS_INTERVAL_NS;
}

/* The thread has been as it is now up to `until_ns`. */
static void settle(struct sleep_stacks *stacks, struct sleeper *sleeper, int64_t until_ns)
{
    if (!sleeper->read_begin_ns || until_ns < sleeper->read_end_ns)
        return;
    if (sleeper->since_ns && sleeper->since_ns <= sleeper->read_begin_ns)
        keep_reading(stacks, sleeper);
    else
        sleeper->live->sp = 0; /* so that the reading is not repeated */
    sleeper->read_begin_ns = 0;
}

static void remove_thread(struct sleep_stacks *stacks, struct sleeper *sleeper)
{
    live_thread_destroy(sleeper->live);
    thread_table_remove(&stacks->threads, sleeper);
}

static struct sleeper *find_or_add(struct sleep_stacks *stacks, const struct perf_record *record)
{
    return thread_table_get(&stacks->threads, record->tid,
                            (struct sleeper){.thread = {record->pid, record->tid}});
}

/* It rises in steps, so that one hitch does not make the next look usual. It falls with the time
 * slept, so that a burst of short sleeps in each frame does not make the long one look odd. */
static void learn_length(struct sleeper *sleeper, int64_t length_ns)
{
    int64_t usual_ns = sleeper->usual_ns;

    if (length_ns > usual_ns)
        sleeper->usual_ns = MIN(length_ns, MIN(usual_ns * 3 / 2 + MIN_SLEEP_NS, LONGEST_USUAL_NS));
    else
        sleeper->usual_ns -= (usual_ns - length_ns) * length_ns / MEMORY_NS;
}

static void apply_switch(struct sleep_stacks *stacks, const struct perf_record *record)
{
    struct sleeper *sleeper = find_or_add(stacks, record);
    bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    bool sleeps = leaves && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);

    sleeper->thread.pid = record->pid;
    /* To leave a CPU it must have been on one, whatever was known before. */
    if (leaves)
        sleeper->since_ns = 0;
    settle(stacks, sleeper, record->time_ns);
    if (sleeper->since_ns)
        learn_length(sleeper, record->time_ns - sleeper->since_ns);
    sleeper->since_ns = sleeps ? record->time_ns : 0;
    sleeper->was_read = false;
    sleeper->recent_sleeps += sleeps;
}

/* Any thread may have ended among the records that were lost. */
static void forget_sleeps(struct sleep_stacks *stacks)
{
    vec_foreach (sleeper, &stacks->threads) {
        live_thread_destroy(sleeper->live);
        *sleeper = (struct sleeper){.thread = sleeper->thread, .is_ours = sleeper->is_ours};
    }
}

void sleep_stacks_apply(struct sleep_stacks *stacks, const struct perf_record *record)
{
    if (record->type == PERF_RECORD_SWITCH)
        apply_switch(stacks, record);
    else if (record->type == PERF_RECORD_COMM)
        find_or_add(stacks, record)->is_ours = layer_thread_has_name(record->name);
    else if (record->type == PERF_RECORD_EXIT)
        remove_thread(stacks, find_or_add(stacks, record));
    else if (record->type == PERF_RECORD_LOST)
        forget_sleeps(stacks);
}

pid_t sleep_stacks_process_of(const struct sleep_stacks *stacks, pid_t tid)
{
    const struct sleeper *sleeper = thread_table_find(&stacks->threads, tid);

    return sleeper ? sleeper->thread.pid : 0;
}

static void read_sleeper(struct sleep_stacks *stacks, struct sleeper *sleeper)
{
    int64_t begin_ns = time_now_ns(CLOCK_MONOTONIC);

    /* One that has slept for so long and cannot be read is not tried again. */
    sleeper->was_read |= begin_ns - sleeper->since_ns >= MIN_SLEEP_NS;
    if (sleeper->is_ours)
        return;
    if (!sleeper->live)
        sleeper->live = live_thread_create(sleeper->thread.pid, sleeper->thread.tid);
    if (!live_stack_read(&stacks->reader, sleeper->live, begin_ns, sleeper->is_worker))
        return;
    sleeper->read_begin_ns = begin_ns;
    sleeper->read_end_ns = time_now_ns(CLOCK_MONOTONIC);
}

/* A stall can be made of many short sleeps, as when a file is read in pieces. So each time, one of
 * the threads that do that is read on the chance that it is asleep. */
static bool is_restless(const struct sleeper *sleeper, int64_t now_ns)
{
    return sleeper->recent_sleeps >= RESTLESS_SLEEPS && sleeper->since_ns &&
           !sleeper->read_begin_ns && now_ns >= sleeper->next_chance_ns;
}

static bool is_due(const struct sleeper *sleeper, int64_t now_ns)
{
    return sleeper->since_ns && now_ns - sleeper->since_ns >= MIN_SLEEP_NS && !sleeper->was_read &&
           !sleeper->read_begin_ns;
}

static bool is_overdue(const struct sleeper *sleeper, int64_t now_ns)
{
    return is_due(sleeper, now_ns) && now_ns - sleeper->since_ns >= sleeper->usual_ns * 5 / 4;
}

/* Reads up to `count` of the wanted threads, from after the one that was read last. */
static void read_in_turn(struct sleep_stacks *stacks, size_t *turn, size_t count,
                         bool (*is_wanted)(const struct sleeper *, int64_t), int64_t now_ns)
{
    for (size_t left = stacks->threads.count, at = *turn; left && count; left--) {
        at = at + 1 < stacks->threads.count ? at + 1 : 0;
        if (is_wanted(&stacks->threads.items[at], now_ns)) {
            read_sleeper(stacks, &stacks->threads.items[at]);
            *turn = at;
            count--;
        }
    }
}

void sleep_stacks_read(struct sleep_stacks *stacks, int64_t seen_ns)
{
    int64_t now_ns = time_now_ns(CLOCK_MONOTONIC);

    vec_foreach (sleeper, &stacks->threads) {
        settle(stacks, sleeper, seen_ns);
        if (is_due(sleeper, now_ns) && !sleeper->is_worker)
            read_sleeper(stacks, sleeper);
    }
    read_in_turn(stacks, &stacks->restless_turn, 1, is_restless, now_ns);
    read_in_turn(stacks, &stacks->overdue_turn, MOST_OVERDUE, is_overdue, now_ns);
    read_in_turn(stacks, &stacks->worker_turn, stacks->worker_readings, is_due, now_ns);
    vec_foreach (sleeper, &stacks->threads)
        sleeper->recent_sleeps = 0;
}
