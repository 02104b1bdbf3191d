/* Lays slices out for viewers that keep one stack per track, and so give wrong durations to slices
 * that partly overlap. Each track is split into as few lanes as let its slices nest. */
#pragma once

#include "timeline/timeline.h"

/* Perfetto loses slices below depth 254, and an instant may need the last level. */
#define LANE_MAX_DEPTH 250

struct lane_event {
    slice_id slice;
    uint32_t lane : 31; /* within the slice's track; 0 is the track itself */
    bool end : 1;       /* an instant has only its beginning */
};

/* Beginnings and ends in order of time. At one time, within a lane, ends come before beginnings,
 * and a parent encloses its children. */
typedef VEC(struct lane_event) lane_events;

/* Free the result with vec_finish(). */
lane_events lanes_lay_out(const struct timeline *timeline);

/* One end of a flow, on the event that carries it. */
struct flow_end {
    uint32_t event;
    uint32_t flow : 31;
    bool terminating : 1;
};

typedef VEC(struct flow_end) flow_ends;

/* A viewer follows a flow in the order of events, and loses one that ends before it starts. So a
 * flow leaves from the beginning of a slice, and enters a slice that began earlier at its end.
 * Each edge has an id of its own, since one id on three slices would be a chain. */
flow_ends lanes_attach_flows(const struct timeline *timeline, const lane_events *events);
