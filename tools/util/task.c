#include "util/task.h"

static void *run_task(void *argument)
{
    const struct task *task = argument;

    task->run(task->argument);
    return NULL;
}

void task_start(struct task *task, void (*run)(void *argument), void *argument)
{
    task->run = run;
    task->argument = argument;
    task->has_thread = !pthread_create(&task->thread, NULL, run_task, task);
    if (!task->has_thread)
        run(argument);
}

void task_wait(struct task *task)
{
    if (task->has_thread)
        pthread_join(task->thread, NULL);
    task->has_thread = false;
}
