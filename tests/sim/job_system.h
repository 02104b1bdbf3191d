/* A job system. A job is an op, which gets the stack of the thread that takes it.
 *
 * With one shared queue, the thread that adds jobs wakes a worker for each. With stealing it wakes
 * two, and each worker that finds more to do wakes the next two. */
#pragma once

#include "engine.h"

struct job_queue {
    VEC(struct op) jobs;
    size_t first;
};

struct job_system {
    const struct engine *engine;
    VEC(struct job_queue) queues; /* one, or one for each worker */
    struct job_queue background;
    size_t next_queue, queued, unfinished;
    struct wait_queue spinning, sleeping;
    struct event_count joins; /* how often all jobs were finished */
};

void job_system_start(struct job_system *system, const struct engine *engine, struct actor *parent);
void job_system_finish(struct job_system *system);

/* Adds a job for the next job_system_fork_and_join(). */
void job_system_add(struct job_system *system, struct op job);
/* Only in a step, and after adding at least one job. */
void job_system_fork_and_join(struct job_system *system, struct actor *actor, stack_id stack);
/* Starts a job that nobody waits for, and that only a worker takes. */
void job_system_run_in_background(struct job_system *system, struct actor *actor, struct op job);
