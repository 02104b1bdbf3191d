#include "record/offcpu/sleep_stacks.h"

#include <unistd.h>

#include "common/layer_threads.h"
#include "util/time.h"

/* With the drain's tick, this catches sleeps from about 5 ms on. */
#define MIN_SLEEP_NS (2 * NS_PER_MS)
/* Sleeps begun within one tick. */
#define RESTLESS_SLEEPS 2
/* Between readings of such a thread, unless it was last seen to wait for a file. */
#define RESTLESS_INTERVAL_NS (16 * NS_PER_MS)

struct sleeper {
    struct noted_thread thread;
    int64_t since_ns; /* 0 unless it is asleep */
    bool was_read;    /* in this sleep */
    bool is_ours;     /* one of qprof's own, whose sleeps are all alike */
    uint32_t recent_sleeps;
    int64_t next_chance_ns;
    int call_fd;

    /* When `reading` was taken, while it waits to be confirmed. Otherwise 0. */
    int64_t read_begin_ns, read_end_ns;
    struct sleep_reading reading;
};

void sleep_stacks_init(struct sleep_stacks *stacks, const struct unwinder *unwinder,
                       struct perf_tasks *tasks, struct history *history)
{
    *stacks = (struct sleep_stacks){.history = history, .kept_fd_limit = sysconf(_SC_OPEN_MAX) / 2};
    live_stack_init(&stacks->reader, unwinder, tasks);
}

static void sleeper_finish(struct sleeper *sleeper)
{
    vec_finish(&sleeper->reading.addresses);
    if (sleeper->call_fd >= 0)
        close(sleeper->call_fd);
}

void sleep_stacks_finish(struct sleep_stacks *stacks)
{
    vec_foreach (sleeper, &stacks->threads)
        sleeper_finish(sleeper);
    thread_table_finish(&stacks->threads);
    live_stack_finish(&stacks->reader);
}

/* The thread has been as it is now up to `until_ns`. */
static void settle(struct sleep_stacks *stacks, struct sleeper *sleeper, int64_t until_ns)
{
    if (!sleeper->read_begin_ns || until_ns < sleeper->read_end_ns)
        return;
    if (sleeper->since_ns && sleeper->since_ns <= sleeper->read_begin_ns) {
        history_add_sleep(stacks->history, sleeper->since_ns, sleeper->thread, &sleeper->reading);
        sleeper->was_read = true;
        if (sleeper->reading.reason.cause != NOTED_FILE &&
            sleeper->reading.reason.cause != NOTED_PAGE_FAULT)
            sleeper->next_chance_ns = sleeper->read_begin_ns + RESTLESS_INTERVAL_NS;
    }
    sleeper->read_begin_ns = 0;
}

static void remove_thread(struct sleep_stacks *stacks, struct sleeper *sleeper)
{
    sleeper_finish(sleeper);
    thread_table_remove(&stacks->threads, sleeper);
}

static struct sleeper *find_or_add(struct sleep_stacks *stacks, const struct perf_record *record)
{
    return thread_table_get(&stacks->threads, record->tid,
                            (struct sleeper){.thread = {record->pid, record->tid}, .call_fd = -1});
}

static void apply_switch(struct sleep_stacks *stacks, const struct perf_record *record)
{
    struct sleeper *sleeper = find_or_add(stacks, record);
    bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    bool sleeps = leaves && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);

    /* To leave a CPU it must have been on one, whatever was known before. */
    if (leaves)
        sleeper->since_ns = 0;
    settle(stacks, sleeper, record->time_ns);
    sleeper->since_ns = sleeps ? record->time_ns : 0;
    sleeper->was_read = false;
    sleeper->recent_sleeps += sleeps;
}

void sleep_stacks_apply(struct sleep_stacks *stacks, const struct perf_record *record)
{
    if (record->type == PERF_RECORD_SWITCH)
        apply_switch(stacks, record);
    else if (record->type == PERF_RECORD_COMM)
        find_or_add(stacks, record)->is_ours = layer_thread_has_name(record->name);
    else if (record->type == PERF_RECORD_EXIT)
        remove_thread(stacks, find_or_add(stacks, record));
    while (record->type == PERF_RECORD_LOST && stacks->threads.count)
        remove_thread(stacks, stacks->threads.items);
}

void sleep_stacks_confirm(struct sleep_stacks *stacks, int64_t seen_ns)
{
    vec_foreach (sleeper, &stacks->threads)
        settle(stacks, sleeper, seen_ns);
}

static void read_sleeper(struct sleep_stacks *stacks, struct sleeper *sleeper)
{
    int64_t begin_ns = time_now_ns(CLOCK_MONOTONIC);
    bool is_read = !sleeper->is_ours &&
                   live_stack_read(&stacks->reader, sleeper->thread.pid, sleeper->thread.tid,
                                   &sleeper->call_fd, begin_ns, &sleeper->reading);

    /* Keeping it open only saves time, and other files need descriptors too. */
    if (sleeper->call_fd >= stacks->kept_fd_limit) {
        close(sleeper->call_fd);
        sleeper->call_fd = -1;
    }
    if (!is_read)
        return;
    sleeper->read_begin_ns = begin_ns;
    sleeper->read_end_ns = time_now_ns(CLOCK_MONOTONIC);
}

/* A stall can be made of many short sleeps, as when a file is read in pieces. So each time, one of
 * the threads that do that is read on the chance that it is asleep. */
static void read_one_restless(struct sleep_stacks *stacks, int64_t now_ns)
{
    for (size_t i = 0; i < stacks->threads.count; i++) {
        stacks->turn = (stacks->turn + 1) % stacks->threads.count;
        struct sleeper *sleeper = &stacks->threads.items[stacks->turn];
        if (sleeper->recent_sleeps >= RESTLESS_SLEEPS && !sleeper->read_begin_ns &&
            now_ns >= sleeper->next_chance_ns) {
            read_sleeper(stacks, sleeper);
            return;
        }
    }
}

void sleep_stacks_read(struct sleep_stacks *stacks)
{
    int64_t now_ns = time_now_ns(CLOCK_MONOTONIC);

    read_one_restless(stacks, now_ns);
    vec_foreach (sleeper, &stacks->threads) {
        sleeper->recent_sleeps = 0;
        if (sleeper->since_ns && now_ns - sleeper->since_ns >= MIN_SLEEP_NS && !sleeper->was_read &&
            !sleeper->read_begin_ns) {
            sleeper->was_read = true;
            read_sleeper(stacks, sleeper);
        }
    }
}
