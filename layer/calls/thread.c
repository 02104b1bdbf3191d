#include "calls/thread.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "calls/wine_threads.h"
#include "common/clock.h"
#include "recorder/pthread_compat.h"
#include "recorder/recorder.h"

#define NAME_CHECK_INTERVAL_NS (100 * NS_PER_MS)
/* A call that is younger than this at a flush will most likely have its own record in the next. */
#define OPEN_CALL_AGE_NS (5 * NS_PER_MS)

static struct thread *_Atomic threads;
/* Not _Thread_local, which would link the layer to ld.so and has no destructor. */
static pthread_key_t key;
static bool has_key;

static void check_name(struct thread *thread, int64_t time_ns)
{
    char name[sizeof(thread->name)] = {0};

    thread->next_name_check_ns = time_ns + NAME_CHECK_INTERVAL_NS;
    if (prctl(PR_GET_NAME, name) || !strcmp(name, thread->name))
        return;
    memcpy(thread->name, name, sizeof(name));
    recorder_write(SB_THREAD, &(struct sb_thread){.time_ns = time_ns, .tid = thread->tid},
                   (const char *[]){name}, 1);
}

static struct thread *claim_entry(void)
{
    struct thread *thread;

    for (thread = threads; thread; thread = thread->next) {
        if (!atomic_exchange(&thread->in_use, true))
            return thread;
    }
    thread = calloc(1, sizeof(*thread));
    if (!thread)
        return NULL;
    atomic_init(&thread->in_use, true);
    while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
        continue;
    return thread;
}

struct thread *thread_current(int64_t time_ns)
{
    if (!has_key)
        return NULL;

    struct thread *thread = pthread_getspecific(key);
    if (!thread) {
        thread = claim_entry();
        if (!thread)
            return NULL;
        if (pthread_setspecific(key, thread)) {
            thread->in_use = false;
            return NULL;
        }
        thread->tid = gettid();
        thread->name[0] = '\0';
        thread->next_name_check_ns = 0;
    }
    if (time_ns >= thread->next_name_check_ns)
        check_name(thread, time_ns);
    return thread;
}

static void report_open_call(struct thread *thread, bool last)
{
    struct sb_open_call open = {.seen_ns = now_ns()};

    open.begin_ns = thread->call_begin_ns;
    open.call = thread->call;
    open.tid = thread->tid;
    if (open.begin_ns != thread->call_begin_ns)
        return;

    poll_loop_report(&thread->polls, &open, last);
    if (open.begin_ns && (last || open.seen_ns - open.begin_ns >= OPEN_CALL_AGE_NS))
        recorder_write(SB_OPEN_CALL, &open, NULL, 0);
}

void threads_report(bool last)
{
    for (struct thread *thread = threads; thread; thread = thread->next)
        report_open_call(thread, last);
    wine_threads_report();
}

static void on_thread_exit(void *data)
{
    struct thread *thread = data;

    poll_loop_end(&thread->polls);
    check_name(thread, now_ns());
    thread->call_begin_ns = 0;
    thread->in_use = false;
}

static void reset_in_child(void)
{
    for (struct thread *thread = threads; thread; thread = thread->next)
        *thread = (struct thread){.next = thread->next};
    pthread_setspecific(key, NULL);
}

static __attribute__((constructor)) void on_load(void)
{
    has_key = !pthread_key_create(&key, on_thread_exit);
    if (has_key)
        pthread_atfork(NULL, NULL, reset_in_child);
}
