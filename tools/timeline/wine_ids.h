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

void wine_ids_finish(struct wine_ids *ids);
