#include "record/perf/short_threads.h"

#include "util/time.h"

/* The faster timer interrupts every thread, so it runs only once 1% of a CPU is being missed. */
#define WINDOW_NS (500ll * NS_PER_MS)
#define MISSED_PER_WINDOW_NS (5ll * NS_PER_MS)
#define LINGER_NS (2ll * NS_PER_S)

struct young_thread {
    struct noted_thread thread;
    int64_t ran_ns, running_since_ns; /* the second is 0 while it is off the CPU */
    bool was_sampled;
};

void short_threads_init(struct short_threads *threads, const struct events *events)
{
    *threads = (struct short_threads){.events = events};
}

void short_threads_finish(struct short_threads *threads)
{
    thread_table_finish(&threads->threads);
}

static void leave_cpu(struct young_thread *thread, int64_t time_ns)
{
    if (thread->running_since_ns)
        thread->ran_ns += time_ns - thread->running_since_ns;
    thread->running_since_ns = 0;
}

static void count_missed(struct short_threads *threads, int64_t ran_ns, int64_t time_ns)
{
    if (time_ns - threads->window_ns > WINDOW_NS) {
        threads->window_ns = time_ns;
        threads->missed_ns = 0;
    }
    /* The faster timer would miss it too. */
    if (ran_ns >= FAST_PERIOD_NS)
        threads->missed_ns += ran_ns;
    if (threads->missed_ns < MISSED_PER_WINDOW_NS)
        return;
    if (!threads->fast_until_ns)
        events_sample_fast(threads->events, true);
    threads->fast_until_ns = time_ns + LINGER_NS;
}

static bool wants_sample(struct short_threads *threads, struct young_thread *thread,
                         uint64_t period_ns)
{
    bool is_fast = period_ns != threads->events->attr.sample_period;

    if (!thread)
        return !is_fast;

    bool is_wanted = is_fast || !thread->was_sampled;
    thread->was_sampled = true;
    if (!is_fast)
        thread_table_remove(&threads->threads, thread);
    return is_wanted;
}

bool short_threads_apply(struct short_threads *threads, const struct perf_record *record)
{
    struct young_thread *thread = thread_table_find(&threads->threads, record->tid);

    if (threads->fast_until_ns && record->time_ns > threads->fast_until_ns) {
        events_sample_fast(threads->events, false);
        threads->fast_until_ns = 0;
    }
    if (record->type == PERF_RECORD_SAMPLE)
        return wants_sample(threads, thread, record->sample.period);

    if (record->type == PERF_RECORD_FORK && record->pid == record->parent.pid && !thread) {
        (void)thread_table_add(&threads->threads, record->tid,
                               (struct young_thread){.thread.tid = record->tid});
    } else if (thread && record->type == PERF_RECORD_SWITCH) {
        leave_cpu(thread, record->time_ns);
        if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
            thread->running_since_ns = record->time_ns;
    } else if (thread && record->type == PERF_RECORD_EXIT) {
        leave_cpu(thread, record->time_ns);
        count_missed(threads, thread->ran_ns, record->time_ns);
        thread_table_remove(&threads->threads, thread);
    }
    return true;
}
