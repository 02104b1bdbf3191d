/* For how long each of the game's threads ran, and waited for a CPU. It stands in for context
 * switches where the kernel allows no sampling. */
#pragma once

#include "record/machine/processes.h"

/* Set `root`, and zero the rest. */
struct thread_times {
    const char *root;
    THREAD_TABLE(struct timed_thread) threads;
};

void thread_times_finish(struct thread_times *times);

/* Looks for new threads, so call it now and then. Returns whether there are any to read. */
bool thread_times_follow(struct thread_times *times, const active_list *processes);
void thread_times_read(struct thread_times *times, int64_t now_ns, reading_list *readings);
