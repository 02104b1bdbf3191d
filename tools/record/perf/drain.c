#include "record/perf/drain.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/time.h"

/* On a timer rather than when a ring fills, since a sleep must be seen while it lasts. */
#define TICK_NS (4 * NS_PER_MS)
#define LONGEST_INTERVAL_NS (20 * NS_PER_MS)
#define INTERVALS_PER_RING 4
/* Past these the rings are left to overflow, those of samples first, and the kernel counts what is
 * lost. */
#define MAX_BACKLOG_WITH_SAMPLES (224u << 20)
#define MAX_BACKLOG_BYTES (256u << 20)

static int64_t interval_ns(const struct events *events)
{
    const struct perf_event_attr *attr = &events->attr;
    uint64_t samples_per_ring =
        events->samples.size / (attr->sample_stack_user + SAMPLE_OVERHEAD_BYTES);

    return (int64_t)MIN(samples_per_ring * attr->sample_period / INTERVALS_PER_RING,
                        LONGEST_INTERVAL_NS);
}

static void set_alarm(const struct drain *drain, int64_t delay_ns)
{
    timerfd_settime(drain->alarm_fd, 0, &(struct itimerspec){.it_value.tv_nsec = (long)delay_ns},
                    NULL);
}

/* Needs the lock. Each time puts the alarm off, so the second thread sleeps while all is well. */
static void empty_rings(struct drain *drain, bool is_taken)
{
    struct batch *batch = &drain->batch;
    size_t backlog = is_taken ? 0 : batch->samples.count + batch->wakes.count;

    drain->drained_ns = time_now_ns(CLOCK_MONOTONIC);
    if (backlog < MAX_BACKLOG_BYTES) {
        rings_drain(&drain->events->switches, &batch->samples);
        rings_drain(&drain->events->wakes, &batch->wakes);
    }
    if (backlog < MAX_BACKLOG_WITH_SAMPLES)
        rings_drain(&drain->events->samples, &batch->samples);
    set_alarm(drain, drain->stopping ? 1 : drain->interval_ns);
}

static void *run(void *argument)
{
    struct drain *drain = argument;

    pthread_setname_np(pthread_self(), "qprof-drain");
    for (uint64_t expiries; !drain->stopping;) {
        if (read(drain->alarm_fd, &expiries, sizeof(expiries)) < 0)
            continue;
        pthread_mutex_lock(&drain->lock);
        empty_rings(drain, false);
        pthread_mutex_unlock(&drain->lock);
    }
    return NULL;
}

int drain_init(struct drain *drain, const struct events *events)
{
    *drain = (struct drain){
        .events = events,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .interval_ns = interval_ns(events),
        .alarm_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
    };
    if (drain->alarm_fd < 0)
        return errno;
    set_alarm(drain, drain->interval_ns);

    int error = pthread_create(&drain->thread, NULL, run, drain);
    if (error)
        close(drain->alarm_fd);
    return error;
}

void drain_stop(struct drain *drain)
{
    drain->stopping = true;
}

void drain_finish(struct drain *drain)
{
    pthread_join(drain->thread, NULL);
    close(drain->alarm_fd);
    batch_finish(&drain->batch);
}

void drain_take(struct drain *drain, struct batch *batch)
{
    struct batch empty = {.samples = batch->samples, .wakes = batch->wakes};
    int64_t left_ns =
        batch->drained_ns + MIN(TICK_NS, drain->interval_ns / 2) - time_now_ns(CLOCK_MONOTONIC);

    if (left_ns > 0)
        nanosleep(&(struct timespec){.tv_nsec = (long)left_ns}, NULL);
    empty.samples.count = empty.wakes.count = 0;

    bool is_last = drain->stopping;
    pthread_mutex_lock(&drain->lock);
    empty_rings(drain, true);
    *batch = drain->batch;
    batch->drained_ns = drain->drained_ns;
    batch->is_last = is_last;
    drain->batch = empty;
    pthread_mutex_unlock(&drain->lock);
}

void batch_finish(struct batch *batch)
{
    vec_finish(&batch->samples);
    vec_finish(&batch->wakes);
}
