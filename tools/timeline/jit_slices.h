/* Shows each load of JIT code as a `jit` slice, on a track under the thread that loaded it. */
#pragma once

#include "timeline/timeline.h"

/* Call once, after all inputs are read. */
void jit_slices_add(struct timeline *timeline);
