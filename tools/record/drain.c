#include "record/drain.h"

#include "util/alloc.h"
#include "util/time.h"

/* On a timer rather than when a ring fills, since a sleep must be seen while it lasts. */
#define LONGEST_TICK_NS (2 * NS_PER_MS)
#define TICKS_PER_RING 8
/* Past this the rings are left to overflow, and the kernel counts what is lost. */
#define MAX_BACKLOG_BYTES (256u << 20)

static long tick_ns(const struct event_set *set)
{
    uint64_t samples_per_ring = set->rings.items[0].size / (set->attr.sample_stack_user + 512);

    return (long)MIN(samples_per_ring * set->attr.sample_period / TICKS_PER_RING, LONGEST_TICK_NS);
}

static void *run(void *argument)
{
    struct drain *drain = argument;
    struct batch *batch = &drain->batch;
    const struct timespec tick = {.tv_nsec = tick_ns(&drain->events->samples)};

    pthread_setname_np(pthread_self(), "qprof-drain");
    for (bool is_last = false; !is_last;) {
        nanosleep(&tick, NULL);
        pthread_mutex_lock(&drain->lock);
        is_last = batch->is_last = drain->stopping;
        if (is_last || batch->samples.count + batch->wakes.count < MAX_BACKLOG_BYTES) {
            batch->drained_ns = time_now_ns(CLOCK_MONOTONIC);
            event_set_drain(&drain->events->samples, &batch->samples);
            event_set_drain(&drain->events->wakes, &batch->wakes);
        }
        pthread_mutex_unlock(&drain->lock);
        pthread_cond_signal(&drain->filled);
    }
    return NULL;
}

int drain_init(struct drain *drain, const struct events *events)
{
    *drain = (struct drain){
        .events = events,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .filled = PTHREAD_COND_INITIALIZER,
    };
    return pthread_create(&drain->thread, NULL, run, drain);
}

void drain_stop(struct drain *drain)
{
    pthread_mutex_lock(&drain->lock);
    drain->stopping = true;
    pthread_mutex_unlock(&drain->lock);
}

void drain_finish(struct drain *drain)
{
    pthread_join(drain->thread, NULL);
    batch_finish(&drain->batch);
}

void drain_take(struct drain *drain, struct batch *batch)
{
    struct batch empty = {.samples = batch->samples, .wakes = batch->wakes};

    empty.samples.count = empty.wakes.count = 0;
    pthread_mutex_lock(&drain->lock);
    while (!drain->batch.drained_ns)
        pthread_cond_wait(&drain->filled, &drain->lock);
    *batch = drain->batch;
    drain->batch = empty;
    pthread_mutex_unlock(&drain->lock);
}

void batch_finish(struct batch *batch)
{
    vec_finish(&batch->samples);
    vec_finish(&batch->wakes);
}
