#include "itt/collector.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "recorder/pthread_compat.h"
#include "recorder/recorder.h"

#define HEARTBEAT_NS (100 * NS_PER_MS)

enum pause {
    RUNNING,
    PAUSED,
    DETACHED
};

static pthread_key_t key;
static bool has_key;
static uint32_t generation = 1;
static _Atomic int pause_state;

static struct settings settings; /* read at load, since that takes I/O and much stack */
static pthread_mutex_t start_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool start_tried, started;

static void beat(bool last)
{
    static int64_t next_ns;
    struct sb_itt heartbeat = {.time_ns = now_ns(), .tid = getpid(), .kind = SB_ITT_HEARTBEAT};

    if (!last && heartbeat.time_ns < next_ns)
        return;
    next_ns = heartbeat.time_ns + HEARTBEAT_NS;
    recorder_write(SB_ITT, &heartbeat, NULL, 0);
}

static bool start(void)
{
    pthread_mutex_lock(&start_mutex);
    if (!start_tried)
        started =
            recorder_hold(&(struct recorder_client){&settings, beat, .has_large_state = true});
    start_tried = true;
    pthread_mutex_unlock(&start_mutex);
    return started;
}

static void record_thread_name(const struct itt_thread *thread, const char *name, bool given)
{
    recorder_write(SB_THREAD, &(struct sb_thread){now_ns(), thread->tid, given}, &name, 1);
}

static struct itt_thread *add_thread(struct itt_thread *inherited)
{
    struct itt_thread *thread = inherited ? inherited : calloc(1, sizeof(*thread));
    char name[16] = {0};

    if (!thread || !start() || pthread_setspecific(key, thread)) {
        if (!inherited)
            free(thread);
        return NULL;
    }
    *thread = (struct itt_thread){.generation = generation, .tid = gettid()};
    if (!prctl(PR_GET_NAME, name))
        record_thread_name(thread, name, false);
    return thread;
}

struct itt_thread *collector_thread(void)
{
    if (!has_key)
        return NULL;

    struct itt_thread *thread = pthread_getspecific(key);
    if (!thread || thread->generation != generation) {
        /* An annotation may stand between a call and the test of its errno. */
        int error = errno;
        thread = add_thread(thread);
        errno = error;
    }
    return thread;
}

bool collector_is_paused(const struct itt_thread *thread)
{
    return thread->ignored || atomic_load_explicit(&pause_state, memory_order_relaxed) != RUNNING;
}

struct itt_thread *collector_active_thread(void)
{
    struct itt_thread *thread = collector_thread();

    return thread && !collector_is_paused(thread) ? thread : NULL;
}

void collector_record(struct itt_thread *thread, const struct itt_event *event)
{
    const struct sb_itt_detail *detail = event->detail;

    if (!thread)
        return;

    struct sb_itt body = {
        .tid = thread->tid,
        .name = name_announce(event->name, generation),
        .domain = name_announce(event->domain, generation),
        .kind = (uint16_t)event->kind,
        .serial = thread->serial,
    };
    body.time_ns = event->time_ns == TIME_NOW ? now_ns() : event->time_ns;

    struct sb_itt *record =
        recorder_reserve(SB_ITT, detail ? sizeof(*detail) + detail->data_size : 0);
    if (!record)
        return;
    *record = body;
    if (detail) {
        void *data = mempcpy(record + 1, detail, sizeof(*detail));
        if (detail->data_size)
            memcpy(data, event->data, detail->data_size);
    }
    recorder_commit(record);
}

static void change_pause(int from, int to)
{
    if (atomic_compare_exchange_strong(&pause_state, &from, to))
        collector_record(collector_thread(),
                         &(struct itt_event){.kind = to == RUNNING ? SB_ITT_RESUME : SB_ITT_PAUSE,
                                             .time_ns = TIME_NOW});
}

void qprof_pause(void)
{
    change_pause(RUNNING, PAUSED);
}

void qprof_resume(void)
{
    change_pause(PAUSED, RUNNING);
}

void qprof_pause_scoped(__itt_collection_scope scope)
{
    if (scope & __itt_collection_scope_host)
        qprof_pause();
}

void qprof_resume_scoped(__itt_collection_scope scope)
{
    if (scope & __itt_collection_scope_host)
        qprof_resume();
}

void qprof_detach(void)
{
    qprof_pause();
    pause_state = DETACHED;
}

void qprof_thread_set_name(const char *name)
{
    const struct itt_thread *thread = name && *name ? collector_thread() : NULL;

    if (thread)
        record_thread_name(thread, name, true);
}

void qprof_thread_ignore(void)
{
    struct itt_thread *thread = collector_thread();

    if (thread)
        thread->ignored = true;
}

static void reset_in_child(void)
{
    start_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    start_tried = started = false;
    generation++;
}

static __attribute__((constructor)) void on_load(void)
{
    int error = errno;

    settings = settings_read(NULL);
    errno = error;
    has_key = !pthread_key_create(&key, free);
    pthread_atfork(NULL, NULL, reset_in_child);
}
