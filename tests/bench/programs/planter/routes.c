#include "routes.h"

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define POOL_THREADS 4
#define JOB_US 100
#define NAP_US 1000

/* A thread that does one task at a time. */
struct helper {
    pthread_t thread;
    sem_t idle, posted;
    route_function *task;
    struct work work;
};

static struct helper loader, culler, streamer;
static cpu_set_t all_cpus;

static pthread_mutex_t scene_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t scene_changed = PTHREAD_COND_INITIALIZER;
static sem_t scene_taken;
static atomic_bool is_done;
static int done_event;

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t filled, drained;
    struct work job;
    int64_t queued, unfinished;
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER,
          .filled = PTHREAD_COND_INITIALIZER,
          .drained = PTHREAD_COND_INITIALIZER};

static pthread_t start_thread(const char *name, void *(*function)(void *), void *argument)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, function, argument))
        errx(1, "planter: cannot start the thread %s", name);
    pthread_setname_np(thread, name);
    return thread;
}

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore))
        continue;
}

static void *helper_main(void *argument)
{
    struct helper *helper = argument;

    for (;;) {
        sem_post(&helper->idle);
        take(&helper->posted);
        helper->task(helper->work);
    }
    return NULL;
}

static void helper_init(struct helper *helper, const char *name)
{
    sem_init(&helper->idle, 0, 0);
    sem_init(&helper->posted, 0, 0);
    helper->thread = start_thread(name, helper_main, helper);
}

/* The caller has taken `idle`. */
static void helper_post(struct helper *helper, route_function *task, struct work work)
{
    helper->task = task;
    helper->work = work;
    sem_post(&helper->posted);
}

/* For one that is to run beside this thread. With few CPUs, the kernel often wakes it on ours. */
static void helper_move_away(struct helper *helper)
{
    cpu_set_t others = all_cpus;

    CPU_CLR(sched_getcpu(), &others);
    if (CPU_COUNT(&others))
        pthread_setaffinity_np(helper->thread, sizeof(others), &others);
}

static void request_asset(route_function *task, struct work work)
{
    take(&loader.idle);
    is_done = false;
    helper_post(&loader, task, work);
}

static void build_level(struct work work)
{
    work_do(work);
    pthread_mutex_lock(&scene_mutex);
    is_done = true;
    pthread_mutex_unlock(&scene_mutex);
    pthread_cond_signal(&scene_changed);
}

static void enter_level(struct work work)
{
    request_asset(build_level, work);
    pthread_mutex_lock(&scene_mutex);
    while (!is_done)
        pthread_cond_wait(&scene_changed, &scene_mutex);
    pthread_mutex_unlock(&scene_mutex);
}

static void edit_scene(struct work work)
{
    pthread_mutex_lock(&scene_mutex);
    sem_post(&scene_taken);
    work_do(work);
    pthread_mutex_unlock(&scene_mutex);
}

static void read_scene(struct work work)
{
    request_asset(edit_scene, work);
    take(&scene_taken);
    pthread_mutex_lock(&scene_mutex);
    pthread_mutex_unlock(&scene_mutex);
}

static void *autosave_main(void *work)
{
    work_do(*(struct work *)work);
    return NULL;
}

static void autosave(struct work work)
{
    pthread_join(start_thread("autosave", autosave_main, &work), NULL);
}

static void serve_request(struct work work)
{
    work_do(work);
    eventfd_write(done_event, 1);
}

static void call_service(struct work work)
{
    eventfd_t count;

    request_asset(serve_request, work);
    while (eventfd_read(done_event, &count))
        continue;
}

static void prepare_view(struct work work)
{
    work_do(work);
    is_done = true;
}

static void gather_view(struct work work)
{
    take(&culler.idle);
    is_done = false;
    helper_move_away(&culler);
    helper_post(&culler, prepare_view, work);
    while (!is_done) {
#if defined(__x86_64__) || defined(__i386__)
        __builtin_ia32_pause();
#endif
    }
}

static void switch_view(struct work work)
{
    request_asset(prepare_view, work);
    while (!is_done)
        usleep(NAP_US);
}

static void *worker_main(void *unused)
{
    pthread_mutex_lock(&pool.mutex);
    for (;;) {
        while (!pool.queued)
            pthread_cond_wait(&pool.filled, &pool.mutex);
        pool.queued--;

        struct work job = pool.job;
        pthread_mutex_unlock(&pool.mutex);
        work_do(job);
        pthread_mutex_lock(&pool.mutex);
        if (!--pool.unfinished)
            pthread_cond_signal(&pool.drained);
    }
    return unused;
}

static void parallel_for(struct work work)
{
    pthread_mutex_lock(&pool.mutex);
    pool.job = (struct work){work.function, JOB_US};
    pool.queued = pool.unfinished = work.duration_us / JOB_US;
    pthread_cond_broadcast(&pool.filled);
    while (pool.unfinished)
        pthread_cond_wait(&pool.drained, &pool.mutex);
    pthread_mutex_unlock(&pool.mutex);
}

/* A decoy holds nothing up, so it is left out while the one before is still at work. */
static void prefetch(struct work work)
{
    if (sem_trywait(&streamer.idle))
        return;
    helper_move_away(&streamer);
    helper_post(&streamer, work_do, work);
}

void routes_init(void)
{
    done_event = eventfd(0, EFD_CLOEXEC);
    if (done_event < 0)
        err(1, "planter: eventfd");
    sched_getaffinity(0, sizeof(all_cpus), &all_cpus);
    sem_init(&scene_taken, 0, 0);
    helper_init(&loader, "loader");
    helper_init(&culler, "culler");
    helper_init(&streamer, "streamer");
    for (int i = 0; i < POOL_THREADS; i++) {
        char name[16];

        snprintf(name, sizeof(name), "worker %d", i);
        start_thread(name, worker_main, NULL);
    }
}

route_function *route_find(const char *name)
{
    static const struct {
        const char *name;
        route_function *route;
    } rows[] = {
        {"direct", work_do},   {"condition", enter_level}, {"mutex", read_scene},
        {"join", autosave},    {"eventfd", call_service},  {"spin", gather_view},
        {"naps", switch_view}, {"pool", parallel_for},     {"decoy", prefetch},
    };

    for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++) {
        if (!strcmp(rows[i].name, name))
            return rows[i].route;
    }
    return NULL;
}
