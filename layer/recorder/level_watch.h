/* Finds where a window's frame time changes level, so that the flight recorder keeps both sides.
 *
 * The frames are cut into blocks of about half a second, and a block's level is its median. The
 * latest few blocks are compared with those of some seconds before, which finds a step up or down,
 * and with the lowest level since the last change, which finds a creep. A burst may be too short to
 * move any median, and is found as a run of slow frames. Only the writer thread may call. */
#pragma once

#include <stdbool.h>

#include "common/gate.h"
#include "recorder/frame_history.h"

#define LEVEL_BLOCKS 8
/* How much is kept on each side of a change, at the least. */
#define LEVEL_MARGIN_NS INT64_C(2000000000)

struct level_block {
    int64_t begin_ns;
    int64_t level_ns, spread_ns; /* the median, and the distance between the quartiles */
};

/* A zeroed one has seen no frame. */
struct level_watch {
    int64_t first_ns; /* of its first frame, before which recording may have been stopped */
    struct level_block blocks[LEVEL_BLOCKS]; /* the latest first */
    size_t block_count;
    int64_t open_begin_ns; /* of the block that is being filled */
    uint64_t open_frames;

    int64_t usual_ns, spread_ns; /* of the older blocks */
    int64_t lowest_ns;           /* the lowest usual level since the last change */

    uint64_t slow_frames; /* in a row */
    int64_t slow_begin_ns;

    int64_t kept_until_ns;
    int64_t debt_ns; /* time that was kept, less the share that the run has earned since */
};

/* Takes each frame once it is in `history`. */
void level_watch_add(struct level_watch *watch, const struct frame_history *history,
                     struct gate *gate, int64_t begin_ns, int64_t end_ns);

/* If the latest `frame_count` frames may be part of a rise, returns the earliest time at which that
 * can have begun, and otherwise INT64_MAX. */
int64_t level_watch_suspect(const struct level_watch *watch, const struct frame_history *history,
                            uint64_t frame_count);
