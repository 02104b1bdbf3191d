/* What the slices of frames and of GPU work mean, so that nothing need go by their names. Part of
 * the timeline. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "timeline/ids.h"
#include "util/strtab.h"
#include "util/vec.h"

/* The name of a batch none of whose command buffers has one. */
#define UNNAMED_BATCH "batch"
/* The name of the counter that repeats the lengths of a track's frames. */
#define FRAME_TIME_COUNTER "frame time"

/* What told when a frame was displayed. Users' scripts rely on these names. */
#define DISPLAY_SOURCES(X)                                                                         \
    X(NONE, NULL)                                                                                  \
    X(PROGRAM, "program") /* its own present waits or present timing */                            \
    X(WAYLAND, "wayland")                                                                          \
    X(X11, "x11")                                                                                  \
    X(XWAYLAND, "xwayland")                                                                        \
    X(PRESENT_WAIT, "present_wait")                                                                \
    X(PRESENT_TIMING, "present_timing")

enum display_source {
#define X(id, name) DISPLAY_SOURCE_##id,
    DISPLAY_SOURCES(X)
#undef X
};

/* The frames on one track follow each other: those of a window, or of an ITT domain. */
struct frame {
    slice_id slice;
    slice_id present; /* the call that ended it; 0 for a frame that the program marked */
    thread_id thread; /* which ended it */
    uint64_t number;
    int64_t displayed_ns;      /* 0 if that is not known */
    uint32_t inferred_submits; /* in a usual one, if frames are inferred from them, or else 0 */
    bool follows;              /* no frame is missing between the one before it and this one */
    bool is_discarded;         /* it is known that it was never displayed */
    uint8_t display_source;
    uint32_t refresh_ns; /* of its display; 0 if that is not known, or varies */
};

struct gpu_queue {
    process_id process;
    uint32_t device; /* tells a process's devices apart */
    track_id batches, waits, labels;
};

struct heap_reading {
    int64_t time_ns;
    uint64_t usage, budget;
    process_id process;
    uint32_t heap;
};

/* Labels and render passes that the layer left without timestamps, by the reason. */
struct untimed_regions {
    uint64_t over_budget, in_tiled_passes, beside_counters;
};

/* The commands of one label or pipeline in a region, which were counted and not timed. */
struct counted_work {
    slice_id batch;
    string_id name;   /* 0 for commands that may be any label's or pipeline's */
    string_id within; /* the innermost label or pass, or a run of several pipelines; or 0 */
    bool is_label;
    uint64_t amounts[2]; /* commands, and their vertices, workgroups or rays */
};

/* A submit or a wait of a process that has not presented. An excerpt has all of them, so that the
 * frames that are inferred from them have the same numbers in every part. */
struct loop_call {
    int64_t begin_ns, end_ns;
    thread_id thread;
    uint32_t queue; /* tells a process's queues apart; 0 for a wait */
};

/* Where a process's calls were not recorded. */
struct loop_hole {
    int64_t begin_ns, end_ns;
    process_id process;
};

struct graphics {
    struct untimed_regions untimed_regions;
    VEC(struct frame) frames;
    VEC(struct gpu_queue) queues;
    VEC(struct heap_reading) heap_readings;
    VEC(struct counted_work) counted_work; /* in the order of the batches' slices */
    VEC(struct loop_call) loop_calls;      /* these two only until the frames are inferred */
    VEC(struct loop_hole) loop_holes;
};
