#include "worker.h"

#include "check.h"

#include <string.h>

static void *run_jobs(void *data)
{
    struct worker *worker = data;

    pthread_mutex_lock(&worker->lock);
    while (!worker->quits) {
        if (!worker->job) {
            pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        pthread_mutex_unlock(&worker->lock);
        worker->job(worker->data);
        pthread_mutex_lock(&worker->lock);
        worker->job = NULL;
        pthread_cond_signal(&worker->changed);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

void worker_init(struct worker *worker, const char *name)
{
    *worker =
        (struct worker){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

    int problem = pthread_create(&worker->thread, NULL, run_jobs, worker);
    if (problem)
        die("cannot start a thread: %s", strerror(problem));
    pthread_setname_np(worker->thread, name);
}

void worker_wait(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (worker->job)
        pthread_cond_wait(&worker->changed, &worker->lock);
    pthread_mutex_unlock(&worker->lock);
}

void worker_post(struct worker *worker, void (*job)(void *data), void *data)
{
    worker_wait(worker);
    pthread_mutex_lock(&worker->lock);
    worker->job = job;
    worker->data = data;
    worker->quits = !job;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->changed);
}

void worker_finish(struct worker *worker)
{
    worker_post(worker, NULL, NULL);
    pthread_join(worker->thread, NULL);
}
