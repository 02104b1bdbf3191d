/* Binds Wine's thread ids to the timeline's threads, and looks them up. See wine_ids.h. */
#pragma once

#include "timeline/timeline.h"

/* From `since_ns` on, `wine_tid` is `thread`. Give the thread's start if it is known. */
void wine_ids_bind(struct timeline *timeline, uint32_t wine_pid, uint32_t wine_tid,
                   thread_id thread, int64_t since_ns);

/* The same for a thread that was seen to run `program`, which may be "", and which names its
 * process. Does not bind a thread twice. */
void wine_ids_introduce(struct timeline *timeline, uint32_t wine_pid, uint32_t wine_tid,
                        thread_id thread, int64_t since_ns, const char *program);

/* The thread that had the id at `time_ns`, or else the first to get it later, or else 0. */
thread_id wine_ids_find(const struct timeline *timeline, uint32_t wine_pid, uint32_t wine_tid,
                        int64_t time_ns);

/* The same, but in place of 0 it makes a stand-in: in the right process if any thread of
 * `wine_pid` is bound, and otherwise in `otherwise`, or if that is 0 in a stand-in process. */
thread_id wine_ids_thread(struct timeline *timeline, uint32_t wine_pid, uint32_t wine_tid,
                          int64_t time_ns, process_id otherwise);

/* NULL unless the thread is known to be one of Wine's. */
const struct wine_binding *wine_ids_of(const struct timeline *timeline, thread_id thread);
