/* Which Linux thread each of Wine's thread ids stands for, so that a thread is one track whichever
 * inputs mention it. Part of the timeline. A zeroed one is empty.
 *
 * Wine's thread and process ids are unique in a prefix at any moment, and are reused later. A Wine
 * process id of 0 means that the input does not give it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "timeline/ids.h"
#include "util/map.h"
#include "util/vec.h"

/* A thread or process whose Linux id is unknown has this plus Wine's id. Linux's are all lower. */
#define WINE_STAND_IN_BASE 10000000

struct wine_binding {
    int64_t since_ns;
    uint32_t wine_pid, wine_tid;
    thread_id thread;
    uint32_t previous; /* the binding of the same Wine id that was added before, plus one */
};

struct wine_ids {
    VEC(struct wine_binding) bindings;
    struct map by_tid, by_pid, by_thread; /* the last binding, plus one */
};

struct timeline;

void wine_ids_finish(struct wine_ids *ids);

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
