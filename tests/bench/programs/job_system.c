/* job_system WORKERS: presents frames until it is ended. In each of a frame's phases every worker
 * is woken for one job, and the main thread waits for the last of them. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "programs/common/sketch.h"

#define PHASES 2
/* A phase's work is split among the workers, down to jobs of about 10 µs. */
#define PHASE_STEPS 6000000
#define LEAST_JOB_STEPS 10000
#define MAIN_STEPS 1000000

static long job_steps;
static atomic_long unfinished;
static sem_t finished;

static __attribute__((noinline)) void compute(long steps)
{
    uint64_t state = 1;

    for (long i = 0; i < steps; i++) {
        state = state * state + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore))
        continue;
}

static void *work(void *job)
{
    for (;;) {
        await(job);
        compute(job_steps);
        if (!--unfinished)
            sem_post(&finished);
    }
    return NULL;
}

static void run_phase(sem_t *jobs, long count)
{
    unfinished = count;
    for (long i = 0; i < count; i++)
        sem_post(&jobs[i]);
    await(&finished);
}

int main(int argc, char **argv)
{
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    sem_t *jobs = count > 0 ? calloc((size_t)count, sizeof(*jobs)) : NULL;
    struct sketch sketch;

    if (!jobs)
        die("usage: job_system WORKERS");
    job_steps = PHASE_STEPS / count > LEAST_JOB_STEPS ? PHASE_STEPS / count : LEAST_JOB_STEPS;
    sem_init(&finished, 0, 0);
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        if (sem_init(&jobs[i], 0, 0) || pthread_create(&thread, NULL, work, &jobs[i]))
            die("cannot start a worker");
    }
    sketch_init(&sketch);
    for (;;) {
        compute(MAIN_STEPS);
        for (int phase = 0; phase < PHASES; phase++)
            run_phase(jobs, count);
        sketch_draw(&sketch);
    }
}
