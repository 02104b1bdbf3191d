/* A loop that polls in a way that is not known for a spin looks like work. What gives it away is
 * another thread whose own work ends just as it does. That can be chance, so it only casts doubt.
 */
#pragma once

#include "analysis/critical_path/path.h"

/* The thread that did other work all through `thread`'s last stretch in `function` on the path, and
 * stopped as that did; or 0. */
thread_id twin_find(const struct analysis *analysis, const struct path *path, thread_id thread,
                    stack_id function);
