/* PresentMon's split of each frame into CPU busy and wait, and into GPU busy and wait. */
#pragma once

#include "analysis/critical_path/path.h"
#include "analysis/summary/gpu_use.h"

/* The CPU's parts are those of one thread: of those in `path_costs`, the one that ran longest. That
 * is the game's own where another, such as DXVK's, presents for it. */
void frame_split_add(struct series *series, const struct lookup *lookup, const struct gpu_use *gpu,
                     const struct costs *path_costs);
/* How long the thread waits or sleeps in the mean frame. */
double frame_split_wait_ms(const struct series *series, const struct lookup *lookup,
                           thread_id thread);
