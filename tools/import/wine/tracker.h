/* Follows each thread through a log's events, and adds its slices and edges to the timeline. */
#pragma once

#include "import/wine/clock.h"
#include "import/wine/event.h"

struct wine_tracker;

struct wine_totals {
    uint64_t slices;
    uint64_t helper_events; /* left out */
    int64_t begin_ns;       /* of the first slice */
    struct wine_clock clock;
};

/* Nothing else may add slices until wine_tracker_align(). */
struct wine_tracker *wine_tracker_create(struct timeline *timeline);
void wine_tracker_destroy(struct wine_tracker *tracker);

void wine_tracker_add(struct wine_tracker *tracker, const struct wine_line *line,
                      const struct wine_event *event);

/* The next thread to appear as `tid` has these Linux ids. `unix_pid` may be 0. */
void wine_tracker_announce(struct wine_tracker *tracker, uint32_t tid, int32_t unix_pid,
                           int32_t unix_tid);

/* The run is over at `time_ns`, and whatever follows is from another. */
void wine_tracker_end_run(struct wine_tracker *tracker, int64_t time_ns);

/* Moves the slices to the capture's clock and threads. Call once, after the last run has ended. */
struct wine_totals wine_tracker_align(struct wine_tracker *tracker, enum host_clock likely);
