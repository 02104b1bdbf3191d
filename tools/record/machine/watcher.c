#include "record/machine/watcher.h"

#include <errno.h>
#include <semaphore.h>

#include "record/machine/cgroup.h"
#include "record/machine/cpu_sensors.h"
#include "record/machine/cpu_time.h"
#include "record/machine/gpu.h"
#include "record/machine/pace.h"
#include "record/machine/paging.h"
#include "record/machine/pressure.h"
#include "record/machine/thread_times.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/time.h"

/* A program that runs for 50 ms is seen at least once while it does. */
#define TICK_NS (30 * NS_PER_MS)
/* Ticks are spaced out where they would take more than this share of a core. That goes by the mean
 * of many, since they are dearest just when a rival is there to be seen. */
#define TICK_SHARE 245
#define MEAN_TICKS 32
#define LONGEST_TICK_NS (250 * NS_PER_MS)
#define PRESSURE_TICKS 2
#define PAGING_TICKS 6
#define FOLLOW_TICKS 16
#define SENSOR_TICK_NS (100 * NS_PER_MS)
#define HEAT_INTERVAL_NS NS_PER_S

#define SOURCES(X)                                                                                 \
    X(BUSY_TIME, "busy time")                                                                      \
    X(PRESSURE, "pressure")                                                                        \
    X(PAGING, "paging")                                                                            \
    X(CGROUP, "cgroup")                                                                            \
    X(THREAD_TIMES, "threads' times")                                                              \
    X(CPU_CLOCK, "CPU clock")                                                                      \
    X(CPU_HEAT, "CPU heat")                                                                        \
    X(GPU, "GPU")

enum source {
#define X(id, name) SOURCE_##id,
    SOURCES(X)
#undef X
    SOURCE_COUNT
};

struct watcher {
    struct watching watching;
    pthread_t threads[2];
    size_t thread_count;
    sem_t stopping;
    bool has[SOURCE_COUNT]; /* each is one thread's */

    pthread_mutex_t lock;
    active_list active;
};

/* Returns false if it is time to stop. A tick that was missed is not made up for. */
static bool await_tick(struct watcher *watcher, int64_t *now_ns, int64_t tick_ns)
{
    int64_t until_ns = *now_ns + tick_ns;
    struct timespec until = {until_ns / NS_PER_S, until_ns % NS_PER_S};
    int result;

    while ((result = sem_clockwait(&watcher->stopping, CLOCK_MONOTONIC, &until)) && errno == EINTR)
        continue;
    *now_ns = time_now_ns(CLOCK_MONOTONIC);
    return result;
}

struct kernel_sources {
    struct cpu_time cpu_time;
    struct pressure pressure;
    struct paging paging;
    struct cgroup cgroup;
    struct thread_times thread_times;
    active_list active;
};

static void follow_game(struct watcher *watcher, struct kernel_sources *sources)
{
    watcher->has[SOURCE_CGROUP] |=
        cgroup_follow(&sources->cgroup, sources->cpu_time.processes.busiest_own);
    processes_list_active(&sources->cpu_time.processes, &sources->active);
    watcher->has[SOURCE_THREAD_TIMES] |=
        !watcher->watching.notes || thread_times_follow(&sources->thread_times, &sources->active);

    pthread_mutex_lock(&watcher->lock);
    watcher->active.count = 0;
    vec_append(&watcher->active, sources->active.items, sources->active.count);
    pthread_mutex_unlock(&watcher->lock);
}

static void read_kernel(struct watcher *watcher, struct kernel_sources *sources, uint64_t tick,
                        int64_t now_ns, reading_list *readings)
{
    cpu_time_read(&sources->cpu_time, now_ns, readings);
    /* A game sets itself up in its first moments. */
    if (tick % FOLLOW_TICKS == 0 || (tick < FOLLOW_TICKS && tick % PRESSURE_TICKS == 0))
        follow_game(watcher, sources);
    if (tick % PRESSURE_TICKS == 0) {
        cgroup_read(&sources->cgroup, now_ns, readings);
        pressure_read(&sources->pressure, now_ns, readings);
        thread_times_read(&sources->thread_times, now_ns, readings);
    }
    if (tick % PAGING_TICKS == 0)
        paging_read(&sources->paging, now_ns, readings);
    machine_log_add(watcher->watching.log, readings);
}

static void *watch_kernel(void *argument)
{
    struct watcher *watcher = argument;
    const char *root = watcher->watching.root;
    struct kernel_sources sources = {.thread_times.root = root};
    int64_t now_ns = time_now_ns(CLOCK_MONOTONIC);
    reading_list readings = {0};
    uint64_t tick = 0;

    pthread_setname_np(pthread_self(), "qprof-machine");
    watcher->has[SOURCE_BUSY_TIME] =
        cpu_time_init(&sources.cpu_time, root, watcher->watching.game, now_ns);
    watcher->has[SOURCE_PRESSURE] = pressure_init(&sources.pressure, root);
    watcher->has[SOURCE_PAGING] = paging_init(&sources.paging, root);
    cgroup_init(&sources.cgroup, root);

    now_ns = time_now_ns(CLOCK_MONOTONIC);
    int64_t cpu_ns = time_now_ns(CLOCK_THREAD_CPUTIME_ID), wait_ns = TICK_NS;
    do {
        int64_t before_ns = cpu_ns;
        read_kernel(watcher, &sources, tick++, now_ns, &readings);
        cpu_ns = time_now_ns(CLOCK_THREAD_CPUTIME_ID);
        wait_ns += ((cpu_ns - before_ns) * TICK_SHARE - wait_ns) / MEAN_TICKS;
        wait_ns = MIN(wait_ns, LONGEST_TICK_NS);
    } while (await_tick(watcher, &now_ns, MAX(wait_ns, TICK_NS)));
    read_kernel(watcher, &sources, 0, now_ns, &readings);

    cpu_time_finish(&sources.cpu_time);
    pressure_finish(&sources.pressure);
    paging_finish(&sources.paging);
    cgroup_finish(&sources.cgroup);
    thread_times_finish(&sources.thread_times);
    vec_finish(&sources.active);
    vec_finish(&readings);
    return NULL;
}

static void *watch_sensors(void *argument)
{
    struct watcher *watcher = argument;
    const struct watching *watching = &watcher->watching;
    int64_t now_ns = time_now_ns(CLOCK_MONOTONIC);
    struct pace clock_pace = {0}, heat_pace = {0};
    reading_list readings = {0};
    active_list active = {0};
    struct cpu_sensors cpu;
    struct gpus gpus;

    pthread_setname_np(pthread_self(), "qprof-sensors");
    cpu_sensors_init(&cpu, watching->root);
    gpus_init(&gpus, watching->root);
    do {
        if (pace_begin(&clock_pace, now_ns)) {
            watcher->has[SOURCE_CPU_CLOCK] |= cpu_sensors_read_clock(&cpu, now_ns, &readings);
            pace_end(&clock_pace, now_ns, SENSOR_TICK_NS);
        }
        if (pace_begin(&heat_pace, now_ns)) {
            watcher->has[SOURCE_CPU_HEAT] |= cpu_sensors_read_heat(&cpu, now_ns, &readings);
            pace_end(&heat_pace, now_ns, HEAT_INTERVAL_NS);
        }

        pthread_mutex_lock(&watcher->lock);
        active.count = 0;
        vec_append(&active, watcher->active.items, watcher->active.count);
        pthread_mutex_unlock(&watcher->lock);
        watcher->has[SOURCE_GPU] |= gpus_read(&gpus, &active, now_ns, &readings);

        machine_log_add(watching->log, &readings);
        if (watching->notes) {
            machine_log_write(watching->log, watching->notes);
            folder_file_flush(&watching->notes->file);
        }
    } while (await_tick(watcher, &now_ns, SENSOR_TICK_NS));

    cpu_sensors_finish(&cpu);
    gpus_finish(&gpus);
    vec_finish(&active);
    vec_finish(&readings);
    return NULL;
}

struct watcher *watcher_create(const struct watching *watching)
{
    static void *(*const runs[])(void *) = {watch_kernel, watch_sensors};
    struct watcher *watcher = xcalloc(1, sizeof(*watcher));

    *watcher = (struct watcher){.watching = *watching, .lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&watcher->stopping, 0, 0);
    for (size_t i = 0; i < ARRAY_SIZE(runs); i++, watcher->thread_count++) {
        int error = pthread_create(&watcher->threads[i], NULL, runs[i], watcher);
        if (error) {
            message("cannot watch the machine: cannot start a thread: %s", strerror(error));
            free(watcher_destroy(watcher));
            return NULL;
        }
    }
    return watcher;
}

static char *list_missing(const struct watcher *watcher)
{
    static const char *const names[] = {
#define X(id, name) name,
        SOURCES(X)
#undef X
    };
    byte_buffer list = {0};

    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        if (watcher->has[i])
            continue;
        bytes_put(&list, ", ", list.count ? 2 : 0);
        bytes_put(&list, names[i], strlen(names[i]));
    }
    if (list.count)
        vec_push(&list, '\0');
    return (char *)list.items;
}

char *watcher_destroy(struct watcher *watcher)
{
    if (!watcher)
        return NULL;
    for (size_t i = 0; i < watcher->thread_count; i++)
        sem_post(&watcher->stopping);
    for (size_t i = 0; i < watcher->thread_count; i++)
        pthread_join(watcher->threads[i], NULL);

    char *missing = list_missing(watcher);
    sem_destroy(&watcher->stopping);
    vec_finish(&watcher->active);
    free(watcher);
    return missing;
}
