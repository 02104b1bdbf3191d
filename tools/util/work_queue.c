#include "util/work_queue.h"

#include "util/message.h"

void work_queue_init(struct work_queue *work_queue, work_queue_handler *handle, void *user)
{
    *work_queue = (struct work_queue){
        .handle = handle,
        .user = user,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .moved = PTHREAD_COND_INITIALIZER,
        .is_muted = message_is_muted(),
    };
}

static void *run(void *argument)
{
    struct work_queue *work_queue = argument;

    message_mute(work_queue->is_muted);
    pthread_mutex_lock(&work_queue->lock);
    while (work_queue->handled < work_queue->sent || !work_queue->is_ending) {
        if (work_queue->handled == work_queue->sent) {
            pthread_cond_wait(&work_queue->moved, &work_queue->lock);
            continue;
        }
        pthread_mutex_unlock(&work_queue->lock);
        work_queue->handle(work_queue->user, work_queue->handled % WORK_QUEUE_SLOTS);
        pthread_mutex_lock(&work_queue->lock);
        work_queue->handled++;
        pthread_cond_signal(&work_queue->moved);
    }
    pthread_mutex_unlock(&work_queue->lock);
    return NULL;
}

/* Needs the lock. */
static void await_backlog(struct work_queue *work_queue, size_t most)
{
    while (work_queue->sent - work_queue->handled > most)
        pthread_cond_wait(&work_queue->moved, &work_queue->lock);
}

size_t work_queue_backlog(struct work_queue *work_queue)
{
    pthread_mutex_lock(&work_queue->lock);
    size_t backlog = work_queue->sent - work_queue->handled;
    pthread_mutex_unlock(&work_queue->lock);
    return backlog;
}

void work_queue_send(struct work_queue *work_queue)
{
    if (!work_queue->has_thread)
        work_queue->has_thread = !pthread_create(&work_queue->thread, NULL, run, work_queue);
    if (!work_queue->has_thread) {
        work_queue_flush(work_queue);
        return;
    }
    pthread_mutex_lock(&work_queue->lock);
    work_queue->sent++;
    pthread_cond_signal(&work_queue->moved);
    await_backlog(work_queue, WORK_QUEUE_SLOTS - 1);
    pthread_mutex_unlock(&work_queue->lock);
}

void work_queue_flush(struct work_queue *work_queue)
{
    pthread_mutex_lock(&work_queue->lock);
    await_backlog(work_queue, 0);
    pthread_mutex_unlock(&work_queue->lock);
    work_queue->handle(work_queue->user, work_queue_slot(work_queue));
}

void work_queue_finish(struct work_queue *work_queue)
{
    if (!work_queue->has_thread)
        return;
    pthread_mutex_lock(&work_queue->lock);
    work_queue->is_ending = true;
    pthread_cond_signal(&work_queue->moved);
    pthread_mutex_unlock(&work_queue->lock);
    pthread_join(work_queue->thread, NULL);
    work_queue->has_thread = false;
}
