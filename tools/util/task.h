/* Runs a function on another thread while the caller goes on. A zeroed task is idle. One thread at
 * a time may call. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct task {
    void (*run)(void *argument);
    void *argument;
    pthread_t thread;
    bool has_thread;
};

/* The task must be idle, and not move until it is again. If no thread can be had, the function has
 * run by the time that this returns. */
void task_start(struct task *task, void (*run)(void *argument), void *argument);
/* Returns once the task is idle. */
void task_wait(struct task *task);
