/* The time in a process's ITT tasks, by their domain and name. */
#pragma once

#include "timeline/timeline.h"

struct task_time {
    uint64_t count;
    double total_ms; /* in which a task inside another of its own name counts once */
    double self_ms;  /* less the tasks inside it */
    double sum_ms, longest_ms;
};

struct task_thread {
    thread_id thread; /* 0 for a region, which belongs to the process */
    struct task_time time;
};

struct task_total {
    string_id name, domain;
    struct task_time time;
    uint64_t unfinished_count;       /* which count up to where they are known */
    VEC(struct task_thread) threads; /* the one with the most time first */
};

typedef VEC(struct task_total) task_list;

static inline double task_mean_ms(const struct task_time *time)
{
    return time->sum_ms / (double)time->count;
}

static inline void task_list_finish(task_list *tasks)
{
    vec_foreach (task, tasks)
        vec_finish(&task->threads);
    vec_finish(tasks);
}
