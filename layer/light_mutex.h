/* A mutex for the submit path, where glibc's two calls cost a tenth of what the layer adds.
 * Without contention, locking is one atomic operation and unlocking none. So an unlock can overlook
 * a thread that has just begun to wait, which therefore looks again each millisecond. A zeroed one
 * is unlocked. */
#pragma once

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

enum light_mutex_state {
    LIGHT_MUTEX_FREE,
    LIGHT_MUTEX_HELD,
    LIGHT_MUTEX_AWAITED, /* held, and another thread may be asleep on it */
};

struct light_mutex {
    atomic_int state;
};

static inline void light_mutex_lock(struct light_mutex *mutex)
{
    int seen = LIGHT_MUTEX_FREE;

    if (atomic_compare_exchange_strong(&mutex->state, &seen, LIGHT_MUTEX_HELD))
        return;

    /* Not a timespec, whose seconds may be wider than SYS_futex takes them. */
    static const struct {
        long s, ns;
    } patience = {0, 1000000};
    int games_errno = errno;
    while (atomic_exchange(&mutex->state, LIGHT_MUTEX_AWAITED) != LIGHT_MUTEX_FREE)
        syscall(SYS_futex, &mutex->state, FUTEX_WAIT_PRIVATE, LIGHT_MUTEX_AWAITED, &patience);
    errno = games_errno;
}

static inline void light_mutex_unlock(struct light_mutex *mutex)
{
    int state = atomic_load_explicit(&mutex->state, memory_order_relaxed);

    atomic_store_explicit(&mutex->state, LIGHT_MUTEX_FREE, memory_order_release);
    if (state == LIGHT_MUTEX_AWAITED)
        syscall(SYS_futex, &mutex->state, FUTEX_WAKE_PRIVATE, 1);
}
