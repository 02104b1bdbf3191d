/* Runs one function on a second thread, or at once on the caller's if no thread can be had. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct task {
    pthread_t thread;
    bool has_thread;
};

static inline struct task task_start(void *(*run)(void *argument), void *argument)
{
    struct task task;

    task.has_thread = !pthread_create(&task.thread, NULL, run, argument);
    if (!task.has_thread)
        run(argument);
    return task;
}

/* Returns once the function has. */
static inline void task_wait(struct task *task)
{
    if (task->has_thread)
        pthread_join(task->thread, NULL);
    task->has_thread = false;
}
