/* Spaces out a reading by how long it takes. A driver may hold a lock that the game needs for that
 * long, so a slow source is read more rarely. A zeroed one is due. */
#pragma once

#include <stdbool.h>

#include "util/alloc.h"
#include "util/time.h"

#define PACE_SHARE 1000

struct pace {
    int64_t due_ns, began_ns, took_ns;
};

/* Returns whether it is due. If so, read it and then call pace_end(). */
static inline bool pace_begin(struct pace *pace, int64_t now_ns)
{
    if (now_ns < pace->due_ns)
        return false;
    pace->began_ns = time_now_ns(CLOCK_MONOTONIC);
    return true;
}

/* One slow reading may only have been preempted, so the quicker of the last two counts. */
static inline void pace_end(struct pace *pace, int64_t now_ns, int64_t least_interval_ns)
{
    int64_t took_ns = time_now_ns(CLOCK_MONOTONIC) - pace->began_ns;

    pace->due_ns = now_ns + MAX(least_interval_ns, MIN(took_ns, pace->took_ns) * PACE_SHARE);
    pace->took_ns = took_ns;
}
