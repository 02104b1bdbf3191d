#include "recorder/worker.h"

#include <signal.h>
#include <sys/prctl.h>

#include "common/clock.h"

/* Returns false once the deadline has passed. */
static bool wait_until(struct worker *worker, int64_t deadline_ns)
{
    struct timespec deadline = {(time_t)(deadline_ns / NS_PER_S), (long)(deadline_ns % NS_PER_S)};

    return !pthread_cond_clockwait(&worker->changed, &worker->mutex, CLOCK_MONOTONIC, &deadline);
}

static void *run(void *data)
{
    struct worker *worker = data;

    prctl(PR_SET_NAME, worker->name);
    pthread_mutex_lock(&worker->mutex);
    for (;;) {
        int64_t next_ns = now_ns();
        bool last = !worker->holders;

        worker->held_again = false;
        pthread_mutex_unlock(&worker->mutex);
        next_ns += worker->tick(last);
        pthread_mutex_lock(&worker->mutex);

        if (last && !worker->held_again)
            break;
        while (worker->holders && wait_until(worker, next_ns))
            continue;
    }
    worker->running = false;
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->mutex);
    return NULL;
}

/* A thread inherits its creator's signal mask, which leaves no moment in which it could take one
 * of the game's signals. It is detached because a stuck disk must not hold a join up. */
bool worker_start_thread(void *(*function)(void *), void *data)
{
    sigset_t all, old;
    pthread_t thread;

    sigfillset(&all);
    /* These come of what the thread itself does, and kill the process if blocked. Other layers
     * guard mapped memory with SIGSEGV, and Wine and sandboxes handle SIGSYS. */
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGFPE);
    sigdelset(&all, SIGILL);
    sigdelset(&all, SIGSYS);
    sigdelset(&all, SIGTRAP);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    bool started = !pthread_create(&thread, NULL, function, data);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}

bool worker_hold(struct worker *worker)
{
    pthread_mutex_lock(&worker->mutex);
    bool running = worker->running || worker_start_thread(run, worker);
    worker->running = worker->held_again = running;
    worker->holders += running;
    pthread_mutex_unlock(&worker->mutex);
    return running;
}

static void release(struct worker *worker, bool all, int64_t patience_ns)
{
    int64_t deadline_ns = now_ns() + patience_ns;

    pthread_mutex_lock(&worker->mutex);
    if (worker->holders)
        worker->holders = all ? 0 : worker->holders - 1;
    pthread_cond_broadcast(&worker->changed);
    while (worker->running && !worker->holders && wait_until(worker, deadline_ns))
        continue;
    pthread_mutex_unlock(&worker->mutex);
}

void worker_release(struct worker *worker, int64_t patience_ns)
{
    release(worker, false, patience_ns);
}

void worker_stop(struct worker *worker, int64_t patience_ns)
{
    release(worker, true, patience_ns);
}

void worker_reset_in_child(struct worker *worker)
{
    *worker = (struct worker)WORKER_INIT(worker->name, worker->tick);
}
