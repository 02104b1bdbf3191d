/* stages SHAPE [FUNCTION]: presents frames in one of the ways in which engines share out their
 * work, and leaves out that of FUNCTION. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "programs/common/sketch.h"
#include "programs/cpu/burn.h"

#define FRAMES 240
#define STEPS_PER_MS 700000
#define WORKERS 4
#define JOBS 24
#define PERIOD_NS 12000000

static const char *without = "";
static struct sketch sketch;
static sem_t given, done;
static atomic_int next_job;

static FUNCTION void compute(const char *function, double ms)
{
    uint64_t state = 1;

    for (long steps = strcmp(function, without) ? (long)(ms * STEPS_PER_MS) : 0; steps--;) {
        state = state * state + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

/* The empty statement keeps the call from being a jump. */
#define WORK(name)                                                                                 \
    static FUNCTION void name(double ms)                                                           \
    {                                                                                              \
        compute(#name, ms);                                                                        \
        __asm__ volatile("");                                                                      \
    }

WORK(scan_events)
WORK(simulate)
WORK(record_draws)
WORK(blend_poses)
WORK(find_paths)

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore))
        continue;
}

static void start(void *(*function)(void *), void *argument)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, function, argument))
        die("cannot start a thread");
}

static void *simulate_ahead(void *ms)
{
    pthread_setname_np(pthread_self(), "simulation");
    for (;;) {
        scan_events(*(double *)ms * 0.6);
        simulate(*(double *)ms * 0.4);
        sem_post(&done);
        await(&given);
    }
    return NULL;
}

static void pipelined(double simulation_ms, double render_ms)
{
    static double ms;

    ms = simulation_ms;
    start(simulate_ahead, &ms);
    for (int frame = 0; frame < FRAMES; frame++) {
        await(&done);
        sem_post(&given);
        record_draws(render_ms);
        sketch_draw(&sketch);
    }
}

static void *take_jobs(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    for (;;) {
        await(&given);
        for (int job; (job = next_job++) < JOBS;)
            job ? job % 2 ? blend_poses(0.6) : simulate(0.4) : find_paths(5);
        sem_post(&done);
    }
    return unused;
}

static void pooled(void)
{
    for (int i = 0; i < WORKERS; i++)
        start(take_jobs, NULL);
    for (int frame = 0; frame < FRAMES; frame++) {
        scan_events(2);
        next_job = 0;
        for (int i = 0; i < WORKERS; i++)
            sem_post(&given);
        for (int i = 0; i < WORKERS; i++)
            await(&done);
        sketch_draw(&sketch);
    }
}

static void *help(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    for (;;) {
        await(&given);
        blend_poses(6);
        sem_post(&done);
    }
    return unused;
}

/* The helper is done long before it is needed. */
static void forked(void)
{
    start(help, NULL);
    for (int frame = 0; frame < FRAMES; frame++) {
        simulate(2);
        sem_post(&given);
        scan_events(10);
        await(&done);
        sketch_draw(&sketch);
    }
}

/* Most frames are too slow for the limiter. */
static void paced(void)
{
    int64_t due_ns = 0;

    for (int frame = 0; frame < FRAMES; frame++) {
        simulate(3 + frame % 3);
        scan_events(frame < FRAMES / 3 ? 0 : 14);
        sketch_draw(&sketch);

        int64_t time_ns = now_ns(CLOCK_MONOTONIC);
        due_ns = due_ns + PERIOD_NS > time_ns ? due_ns + PERIOD_NS : time_ns;
        if (due_ns > time_ns)
            usleep((useconds_t)((due_ns - time_ns) / 1000));
    }
}

int main(int argc, char **argv)
{
    const char *shape = argc > 1 ? argv[1] : "";

    without = argc > 2 ? argv[2] : "";
    sem_init(&given, 0, 0);
    sem_init(&done, 0, 0);
    sketch_init(&sketch);
    if (!strcmp(shape, "slow-simulation"))
        pipelined(12, 7);
    else if (!strcmp(shape, "slow-rendering"))
        pipelined(7, 12);
    else if (!strcmp(shape, "pooled"))
        pooled();
    else if (!strcmp(shape, "forked"))
        forked();
    else if (!strcmp(shape, "paced"))
        paced();
    else
        die("usage: stages slow-simulation|slow-rendering|pooled|forked|paced [FUNCTION]");
    sketch_finish(&sketch);
    return 0;
}
