/* A function that several others call, such as an allocator or a maths routine, is a helper. Nobody
 * would do without it, so it says more to name the caller that it worked for. */
#pragma once

#include "analysis/critical_path/costs.h"

/* Adds `costs` to `folded`, with the helpers' CPU time given to their callers. */
void helpers_fold(struct costs *folded, struct analysis *analysis, const struct costs *costs);
