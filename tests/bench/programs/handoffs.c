/* handoffs COUNT: presents COUNT frames, each after rounds of short jobs on a pool of threads, so
 * that a capture of it is mostly context switches. Every hundredth frame has one long job. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "programs/common/sketch.h"

#define WORKERS 12
#define ROUNDS 40
#define JOB_STEPS 2000
#define LONG_JOB_STEPS 20000000
#define HITCH_PERIOD 100

static sem_t queued, done;
static atomic_bool has_long_job;

static inline __attribute__((always_inline)) void work(int steps)
{
    uint64_t state = 1;

    for (int i = 0; i < steps; i++) {
        state = state * state + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static __attribute__((noinline)) void long_job(void)
{
    work(LONG_JOB_STEPS);
}

static void *run_worker(void *unused)
{
    while (!sem_wait(&queued)) {
        if (atomic_exchange(&has_long_job, false))
            long_job();
        work(JOB_STEPS);
        sem_post(&done);
    }
    return unused;
}

static void run_round(void)
{
    for (int i = 0; i < WORKERS; i++)
        sem_post(&queued);
    for (int i = 0; i < WORKERS; i++)
        sem_wait(&done);
}

int main(int argc, char **argv)
{
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    struct sketch sketch;
    pthread_t worker;

    if (count <= 0)
        die("usage: handoffs COUNT");
    sem_init(&queued, 0, 0);
    sem_init(&done, 0, 0);
    for (int i = 0; i < WORKERS; i++) {
        if (pthread_create(&worker, NULL, run_worker, NULL) || pthread_detach(worker))
            die("cannot start a worker");
    }
    sketch_init(&sketch);
    for (long frame = 0; frame < count; frame++) {
        has_long_job = frame % HITCH_PERIOD == HITCH_PERIOD / 2;
        for (int i = 0; i < ROUNDS; i++)
            run_round();
        sketch_draw(&sketch);
    }
    sketch_finish(&sketch);
    return 0;
}
