/* Lays slices out for viewers that keep one stack per track, and so give wrong durations to slices
 * that partly overlap. Each track is split into as few lanes as let its slices nest. */
#pragma once

#include "timeline/timeline.h"

struct lane_event {
    slice_id slice;
    uint32_t lane; /* within the slice's track; 0 is the track itself */
    bool end;      /* an instant has only its beginning */
};

/* Beginnings and ends in order of time. At one time, within a lane, ends come before beginnings,
 * and a parent encloses its children. */
typedef VEC(struct lane_event) lane_events;

/* Free the result with vec_finish(). */
lane_events lanes_lay_out(const struct timeline *timeline);
