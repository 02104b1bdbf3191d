/* Moves a log's slices from Wine's clock and thread ids to the capture's. */
#pragma once

#include "import/wine/clock.h"
#include "import/wine/threads.h"

/* The timeline's last slices and edges. Each slice's `track` is an index into `threads`. */
struct wine_unaligned {
    slice_id first_slice;
    size_t first_edge;
    VEC(struct wine_thread) threads;
    bool coarse;
};

struct wine_clock wine_align(struct timeline *timeline, const struct wine_unaligned *unaligned,
                             enum host_clock likely);
