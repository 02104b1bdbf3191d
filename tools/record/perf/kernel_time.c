#include "record/perf/kernel_time.h"

#include "record/proc/proc.h"
#include "util/alloc.h"
#include "util/time.h"

#define READING_INTERVAL_NS (3 * NS_PER_MS)
/* So many samples must be missing, and so much time at any rate of sampling. */
#define MISSING_SAMPLES 2
#define MIN_UNSAMPLED_NS (2 * NS_PER_MS)
/* A thread that runs in brief spells misses samples by chance, so its sleeps make up for some. */
#define SLEEP_SHARE 8

struct runner {
    struct noted_thread thread;
    int64_t running_since_ns; /* 0 while it is off the CPU */
    int64_t asleep_since_ns;  /* 0 unless it is asleep */
    int64_t unsampled_ns;     /* since the last reading */
    int64_t read_ns;
    bool needs_last_reading; /* the kernel counts a call's bytes only when it returns */
};

void kernel_time_init(struct kernel_time *time, struct history *history, int64_t period_ns)
{
    *time = (struct kernel_time){.history = history, .period_ns = period_ns};
}

void kernel_time_finish(struct kernel_time *time)
{
    thread_table_finish(&time->threads);
}

static void count_run(struct runner *runner, int64_t until_ns)
{
    if (runner->running_since_ns && until_ns > runner->running_since_ns) {
        runner->unsampled_ns += until_ns - runner->running_since_ns;
        runner->running_since_ns = until_ns;
    }
}

static void excuse(struct runner *runner, int64_t length_ns)
{
    runner->unsampled_ns = MAX(runner->unsampled_ns - length_ns, 0);
}

void kernel_time_apply(struct kernel_time *time, const struct perf_record *record)
{
    /* A thread's switch away from its CPU may be among what was lost. */
    if (record->type == PERF_RECORD_LOST)
        thread_table_finish(&time->threads);
    if (record->type != PERF_RECORD_SAMPLE && record->type != PERF_RECORD_SWITCH &&
        record->type != PERF_RECORD_EXIT)
        return;

    struct runner *runner = thread_table_get(&time->threads, record->tid,
                                             (struct runner){.thread = {record->pid, record->tid}});
    bool leaves = record->type == PERF_RECORD_SWITCH && record->misc & PERF_RECORD_MISC_SWITCH_OUT;

    count_run(runner, record->time_ns);
    if (runner->asleep_since_ns)
        excuse(runner, (record->time_ns - runner->asleep_since_ns) / SLEEP_SHARE);
    runner->asleep_since_ns =
        leaves && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) ? record->time_ns : 0;
    runner->running_since_ns = leaves ? 0 : record->time_ns;
    /* A sample makes up for more than its period, so ordinary system calls never add up. */
    if (record->type == PERF_RECORD_SAMPLE)
        excuse(runner, time->period_ns * 3 / 2);
    if (record->type == PERF_RECORD_EXIT)
        thread_table_remove(&time->threads, runner);
}

static void read_counters(struct history *history, struct noted_thread thread, int64_t now_ns)
{
    struct proc_stat stat;
    uint64_t read, written;

    if (proc_thread_stat(thread.pid, thread.tid, &stat))
        history_add_counter(history, thread,
                            (struct noted_reading){now_ns, NOTED_PAGE_FAULTS, stat.page_faults});
    if (proc_thread_bytes(thread.pid, thread.tid, &read, &written)) {
        history_add_counter(history, thread,
                            (struct noted_reading){now_ns, NOTED_BYTES_READ, read});
        history_add_counter(history, thread,
                            (struct noted_reading){now_ns, NOTED_BYTES_WRITTEN, written});
    }
}

void kernel_time_read(struct kernel_time *time, int64_t seen_ns)
{
    int64_t least_ns = time->period_ns + MAX(MISSING_SAMPLES * time->period_ns, MIN_UNSAMPLED_NS);

    vec_foreach (runner, &time->threads) {
        count_run(runner, seen_ns);

        bool lacks_samples = runner->unsampled_ns >= least_ns;
        if ((!lacks_samples && !runner->needs_last_reading) ||
            seen_ns - runner->read_ns < READING_INTERVAL_NS)
            continue;
        read_counters(time->history, runner->thread, time_now_ns(CLOCK_MONOTONIC));
        runner->read_ns = seen_ns;
        /* If it is in the kernel still, or was held up there, it has more to come. */
        runner->needs_last_reading = lacks_samples || runner->unsampled_ns > time->period_ns;
        runner->unsampled_ns = 0;
    }
}
