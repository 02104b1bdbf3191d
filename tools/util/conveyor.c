#include "util/conveyor.h"

void conveyor_init(struct conveyor *conveyor, conveyor_handler *handle, void *user)
{
    *conveyor = (struct conveyor){
        .handle = handle,
        .user = user,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .moved = PTHREAD_COND_INITIALIZER,
    };
}

static void *run(void *argument)
{
    struct conveyor *conveyor = argument;

    pthread_mutex_lock(&conveyor->lock);
    while (conveyor->handled < conveyor->sent || !conveyor->is_ending) {
        if (conveyor->handled == conveyor->sent) {
            pthread_cond_wait(&conveyor->moved, &conveyor->lock);
            continue;
        }
        pthread_mutex_unlock(&conveyor->lock);
        conveyor->handle(conveyor->user, conveyor->handled % CONVEYOR_SLOTS);
        pthread_mutex_lock(&conveyor->lock);
        conveyor->handled++;
        pthread_cond_signal(&conveyor->moved);
    }
    pthread_mutex_unlock(&conveyor->lock);
    return NULL;
}

/* Needs the lock. */
static void await_backlog(struct conveyor *conveyor, size_t most)
{
    while (conveyor->sent - conveyor->handled > most)
        pthread_cond_wait(&conveyor->moved, &conveyor->lock);
}

bool conveyor_has_room(struct conveyor *conveyor)
{
    pthread_mutex_lock(&conveyor->lock);
    bool has_room = conveyor->sent - conveyor->handled < CONVEYOR_SLOTS - 1;
    pthread_mutex_unlock(&conveyor->lock);
    return has_room;
}

void conveyor_send(struct conveyor *conveyor)
{
    if (!conveyor->has_thread)
        conveyor->has_thread = !pthread_create(&conveyor->thread, NULL, run, conveyor);
    if (!conveyor->has_thread) {
        conveyor_flush(conveyor);
        return;
    }
    pthread_mutex_lock(&conveyor->lock);
    conveyor->sent++;
    pthread_cond_signal(&conveyor->moved);
    await_backlog(conveyor, CONVEYOR_SLOTS - 1);
    pthread_mutex_unlock(&conveyor->lock);
}

void conveyor_flush(struct conveyor *conveyor)
{
    pthread_mutex_lock(&conveyor->lock);
    await_backlog(conveyor, 0);
    pthread_mutex_unlock(&conveyor->lock);
    conveyor->handle(conveyor->user, conveyor_slot(conveyor));
}

void conveyor_init_job(struct conveyor *conveyor, conveyor_handler *job, void *user, bool is_large)
{
    conveyor_init(conveyor, job, user);
    if (is_large)
        conveyor_send(conveyor);
    else
        conveyor_flush(conveyor);
}

void conveyor_finish(struct conveyor *conveyor)
{
    if (!conveyor->has_thread)
        return;
    pthread_mutex_lock(&conveyor->lock);
    conveyor->is_ending = true;
    pthread_cond_signal(&conveyor->moved);
    pthread_mutex_unlock(&conveyor->lock);
    pthread_join(conveyor->thread, NULL);
    conveyor->has_thread = false;
}
