/* Makes a thread readable at a glance, on two tracks under it: one is for the runs of
 * sample_runs.h, and each sleep with a stack or a waker becomes a `sleep` slice. */
#pragma once

#include "timeline/timeline.h"

/* Call once, after profile_sort() and schedule_build(). */
void stack_slices_add(struct timeline *timeline);
