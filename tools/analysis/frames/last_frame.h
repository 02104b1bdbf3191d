/* What follows a process's last frame. */
#pragma once

#include "analysis/base/selection.h"
#include "link/index/lookup.h"
#include "util/time.h"

#define LEAST_FREEZE_NS NS_PER_S

/* A zeroed one is none. */
struct frozen {
    struct span span;
    const struct frame *last_frame; /* or NULL */
    slice_id hung_batch;            /* one that ran for long and was never seen to end, or 0 */
    thread_id stuck_thread; /* with no frames: the last to go into a call that never returned */
};

/* When the process was seen to be frozen, if that overlaps the scope. */
struct frozen frozen_find(const struct lookup *lookup, struct scope scope, process_id process);
