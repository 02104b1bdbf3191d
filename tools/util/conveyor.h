/* Has batches handled on a second thread, in order, while the caller fills the next. The caller
 * owns an array of CONVEYOR_SLOTS batches, and fills the one that conveyor_slot() names. One thread
 * at a time may call. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* Waking a CPU can take a millisecond, so the slower thread must never run out of work. */
#define CONVEYOR_SLOTS 4

typedef void conveyor_handler(void *user, size_t slot);

struct conveyor {
    conveyor_handler *handle;
    void *user;
    pthread_mutex_t lock;
    pthread_cond_t moved;
    size_t sent, handled;
    pthread_t thread;
    bool has_thread, is_ending;
};

/* It must not move until it is finished. */
void conveyor_init(struct conveyor *conveyor, conveyor_handler *handle, void *user);
/* Like init, for one job, which is done once the conveyor is finished. One that is not `is_large`
 * is done at once, with no thread. */
void conveyor_init_job(struct conveyor *conveyor, conveyor_handler *job, void *user, bool is_large);
/* Returns once all that was sent has been handled. It may be called again. */
void conveyor_finish(struct conveyor *conveyor);

static inline size_t conveyor_slot(const struct conveyor *conveyor)
{
    return conveyor->sent % CONVEYOR_SLOTS;
}

/* Whether conveyor_send() would return at once. */
bool conveyor_has_room(struct conveyor *conveyor);
/* Hands the slot over, and returns once the next is free. If no thread can be had, the caller's
 * does the work. */
void conveyor_send(struct conveyor *conveyor);
/* Waits for all that was sent, and then handles the slot as it is. An input that never fills one so
 * costs no thread. */
void conveyor_flush(struct conveyor *conveyor);
