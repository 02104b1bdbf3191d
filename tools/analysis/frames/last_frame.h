/* What follows a process's last frame. */
#pragma once

#include "analysis/base/selection.h"
#include "link/index/lookup.h"
#include "util/time.h"

#define LEAST_FREEZE_NS NS_PER_S

struct last_calls {
    int64_t end_ns;         /* when a Vulkan call last began or returned */
    thread_id stuck_thread; /* the last to go into one that never returned, or 0 */
};

struct last_calls last_calls(const struct lookup *lookup, process_id process);
/* One that ran for long and was never seen to end, or 0. */
slice_id hung_batch(const struct lookup *lookup, process_id process);
/* NULL if it has none. Inferred frames do not count, since a loop may simply be done. */
const struct frame *last_frame(const struct lookup *lookup, process_id process);
/* When the process was seen to be frozen, if that overlaps the scope. Otherwise it is zeroed. */
struct span freeze_span(const struct lookup *lookup, struct scope scope, process_id process);
