/* What the layer keeps for each of the game's threads. The entry of a thread that has ended goes
 * to the next new one. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "calls/poll_loop.h"

struct thread {
    struct thread *next;
    atomic_bool in_use;
    _Atomic int32_t tid;

    /* The call in progress, for the writer thread to see. */
    _Atomic int64_t call_begin_ns;
    _Atomic uint32_t call;

    /* The thread's own. */
    int64_t next_name_check_ns;
    char name[16];

    struct poll_loop polls; /* last, since most calls read only its first bytes */
};

/* The calling thread's entry, or NULL if there is no memory for one. */
struct thread *thread_current(int64_t time_ns);

/* For the writer thread: records calls that have not returned, and polling loops that are over. */
void threads_report(bool last);
