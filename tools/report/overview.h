/* What the page needs beyond the report: enough of the whole run to compare any of its parts, and
 * the frames that matter most in full. It borrows the report. */
#pragma once

#include "report/report.h"

/* The page relies on these names. */
#define LANE_STATES(X)                                                                             \
    X(ASLEEP, "asleep")                                                                            \
    X(RUNNING, "running")                                                                          \
    X(RUNNABLE, "runnable")                                                                        \
    X(IN_CALL, "call") /* and whether it ran is not known */                                       \
    X(BATCH, "batch")

enum lane_state {
#define X(id, name) LANE_##id,
    LANE_STATES(X)
#undef X
};

struct lane_span {
    int64_t begin_ns, end_ns;
    enum lane_state state;
    string_id name; /* of the call, function or batch, or 0 */
};

/* What a thread or a queue did, whether or not a frame waited for it. */
struct lane {
    struct executor executor;
    VEC(struct lane_span) spans; /* the latest first, and apart */
};

/* One frame in full. */
struct closeup {
    const struct frame_row *row;
    struct span window; /* holds the frame and its path */
    segment_list path;
    struct costs costs; /* of the path, as a call tree */
    VEC(struct lane) lanes;
    size_t lanes_left_out; /* threads that ran less than those shown */
};

/* Frames in a row. Buckets follow each other, and each frame of a series is in one. */
struct bucket {
    size_t row_count;
    size_t path_count;  /* of those, the frames that have a path */
    struct costs costs; /* of all their paths, as a call tree */
};

struct series_overview {
    const struct series *series;
    VEC(struct bucket) buckets;
    VEC(struct closeup) closeups;
};

/* A counter's mean, or for a total its growth in a second, in equal parts of the window. */
struct counter_means {
    const struct counter *counter;
    VEC(double) values; /* NAN before its first reading */
};

struct process_overview {
    const struct process_report *process;
    struct span window; /* from its first frame to its last, or to the end of its freeze */
    struct span freeze; /* zeroed if there is none */
    VEC(struct series_overview) series;
    VEC(struct counter_means) counters;
};

struct overview {
    const struct report *report;
    int64_t origin_ns;          /* from which --time counts */
    struct found_frame opening; /* the frame that was asked for; zeroed for none */
    VEC(struct process_overview) processes;
};

void overview_finish(struct overview *overview);
