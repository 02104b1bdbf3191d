/* Has batches handled on a second thread, in order, while the caller fills the next. The caller
 * owns an array of WORK_QUEUE_SLOTS batches, and fills the one that work_queue_slot() names. One
 * thread at a time may call. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* Waking a CPU can take a millisecond, so the slower thread must never run out of work. */
#define WORK_QUEUE_SLOTS 4

typedef void work_queue_handler(void *user, size_t slot);

struct work_queue {
    work_queue_handler *handle;
    void *user;
    pthread_mutex_t lock;
    pthread_cond_t moved;
    size_t sent, handled;
    pthread_t thread;
    bool has_thread, is_ending, is_muted;
};

/* It must not move until it is finished. */
void work_queue_init(struct work_queue *work_queue, work_queue_handler *handle, void *user);
/* Returns once all that was sent has been handled. It may be called again. */
void work_queue_finish(struct work_queue *work_queue);

static inline size_t work_queue_slot(const struct work_queue *work_queue)
{
    return work_queue->sent % WORK_QUEUE_SLOTS;
}

/* How many batches were sent, and are not yet handled. */
size_t work_queue_backlog(struct work_queue *work_queue);

/* Hands the slot over, and returns once the next is free. If no thread can be had, the caller's
 * does the work. */
void work_queue_send(struct work_queue *work_queue);
/* Waits for all that was sent, and then handles the slot as it is. An input that never fills one so
 * costs no thread. */
void work_queue_flush(struct work_queue *work_queue);
