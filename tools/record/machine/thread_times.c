#include "record/machine/thread_times.h"

#include "record/machine/kernel_file.h"
#include "util/alloc.h"
#include "util/time.h"

/* A thread that has not run for so long is read only so often. */
#define DORMANT_NS NS_PER_S
#define DORMANT_INTERVAL_NS (200 * NS_PER_MS)
/* Each takes a descriptor. */
#define MAX_THREADS 512

struct timed_thread {
    struct noted_thread thread;
    int schedstat;
    struct kernel_total running, waiting;
    int64_t active_ns;
};

void thread_times_finish(struct thread_times *times)
{
    vec_foreach (timed, &times->threads)
        kernel_file_close(timed->schedstat);
    thread_table_finish(&times->threads);
}

static void add_threads(struct thread_times *times, pid_t pid)
{
    tid_list tids = proc_numbers("%s/proc/%d/task", times->root, (int)pid);

    vec_foreach (tid, &tids) {
        if (thread_table_find(&times->threads, *tid) || times->threads.count == MAX_THREADS)
            continue;

        int fd = kernel_file_open("%s/proc/%d/task/%d/schedstat", times->root, (int)pid, (int)*tid);
        if (fd >= 0)
            (void)thread_table_add(&times->threads, *tid,
                                   (struct timed_thread){{pid, *tid}, .schedstat = fd});
    }
    vec_finish(&tids);
}

bool thread_times_follow(struct thread_times *times, const active_list *processes)
{
    vec_foreach (process, processes) {
        if (process->is_game)
            add_threads(times, process->pid);
    }
    return times->threads.count;
}

/* Returns false if the thread is gone. */
static bool read_thread(struct timed_thread *timed, int64_t now_ns, reading_list *readings)
{
    char text[80], *rest;
    size_t first = readings->count;

    if (!kernel_file_read(timed->schedstat, text, sizeof(text)))
        return false;
    readings_add_total(readings, NOTED_RUNNING_TIME, &timed->running, now_ns,
                       strtoull(text, &rest, 10));
    readings_add_total(readings, NOTED_WAITING_TIME, &timed->waiting, now_ns,
                       strtoull(rest, NULL, 10));

    /* The kernel counts a wait only when it ends. */
    for (size_t i = first; i < readings->count; i++) {
        struct machine_reading *reading = &readings->items[i];
        reading->thread = timed->thread;
        reading->since_ns = MAX(MIN(reading->since_ns, now_ns - (int64_t)reading->value), 1);
        timed->active_ns = now_ns;
    }
    return true;
}

void thread_times_read(struct thread_times *times, int64_t now_ns, reading_list *readings)
{
    for (size_t i = times->threads.count; i-- > 0;) {
        struct timed_thread *timed = &times->threads.items[i];
        bool is_due = now_ns - timed->active_ns < DORMANT_NS ||
                      now_ns - timed->running.read_ns >= DORMANT_INTERVAL_NS;
        if (is_due && !read_thread(timed, now_ns, readings)) {
            kernel_file_close(timed->schedstat);
            thread_table_remove(&times->threads, timed);
        }
    }
}
