/* A named thread that runs one job at a time, for one other thread. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    void (*job)(void *data); /* NULL while it is idle */
    void *data;
    bool quits;
};

void worker_init(struct worker *worker, const char *name);
void worker_finish(struct worker *worker);

/* Both wait for the job before. */
void worker_post(struct worker *worker, void (*job)(void *data), void *data);
void worker_wait(struct worker *worker);
