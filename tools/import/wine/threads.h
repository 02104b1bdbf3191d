/* Finds the timeline's thread for each that an input names by Wine's id. */
#pragma once

#include "timeline/timeline.h"

/* A thread as one input knows it. */
struct wine_thread {
    uint32_t pid, tid;
    int32_t unix_pid, unix_tid; /* 0 unless the input gives them */
    string_id name, process_name;
};

/* Binds those of the threads that the capture has without their Wine ids, by Linux's id or else by
 * a name that no other thread has. */
void wine_threads_bind(struct timeline *timeline, const struct wine_thread *threads, size_t count);

/* The thread on the timeline, under the input's names. */
thread_id wine_thread_resolve(struct timeline *timeline, const struct wine_thread *thread,
                              int64_t time_ns, process_id otherwise);
