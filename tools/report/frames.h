/* The frames that follow each other in one window, or in one ITT domain. */
#pragma once

#include "report/costs.h"

struct distribution {
    size_t count;
    double mean, p50, p90, p95, p99, p999, max;
};

/* What can be slow about a frame. */
enum measure {
    MEASURE_FRAME,   /* from the present before it */
    MEASURE_DISPLAY, /* from when the frame before it was displayed */
    MEASURE_LATENCY, /* from its last submit to the display */
    MEASURE_COUNT,
};

enum split_part {
    SPLIT_CPU_BUSY,
    SPLIT_CPU_WAIT,
    SPLIT_GPU_BUSY,
    SPLIT_GPU_WAIT,
    SPLIT_COUNT,
};

/* Only for the frames that the report was asked about. */
struct frame_detail {
    segment_list path;
};

/* What is not known is NAN. */
struct frame_row {
    const struct frame *frame;
    struct frame_detail *detail; /* or NULL */
    int64_t begin_ns, end_ns;
    float ms[MEASURE_COUNT], usual_ms[MEASURE_COUNT];
    float cause_ms[CAUSE_COUNT]; /* along its critical path */
    float split_ms[SPLIT_COUNT];
    thread_id loader; /* the thread that loaded meanwhile, if another than the one that presents */
    uint8_t slow;     /* a bit per measure */
    bool is_omitted;  /* the flight recorder kept its length, but not all of its events */
    bool is_left_out; /* so many that it cannot be explained */
    bool is_loading;  /* part of a loading screen, and of no statistic of play */
};

typedef VEC(struct frame_row) row_list;

/* What holds a program to its rate. Users' scripts rely on these names. */
#define PACERS(X)                                                                                  \
    X(NONE, NULL)                                                                                  \
    X(DISPLAY, "display") /* vsync, or the window system */                                        \
    X(SLEEP, "sleep")                                                                              \
    X(SPIN, "spin")                                                                                \
    X(SIGNAL, "signal") /* from outside the capture, as Reflex's is */

enum pacer {
#define X(id, name) PACER_##id,
    PACERS(X)
#undef X
};

/* What the player saw. */
struct display_summary {
    uint8_t source;           /* enum display_source */
    double refresh_ms;        /* NAN if it is not known, and then none counts as missed */
    size_t missed_refreshes;  /* beyond those that a frame usually stays for */
    size_t missed_when_ready; /* of those, the compositor's: the frame was there in time */
    size_t discarded_count;
    size_t uneven_count; /* frames that were presented on the beat, and displayed off it */
    size_t judder_count; /* of those, the ones that the program's rate made so */
    bool is_uneven;      /* many were, though the presents are even */
    bool is_rate_unfit;  /* most of them because that rate does not divide the display's */
    struct distribution start_latency; /* from a frame's start to the display */
};

struct series {
    process_id process;
    track_id track;
    row_list all;
    row_list rows; /* the part of `all` that is in scope, and never empty; all else is of these */
    size_t loading_count;
    struct distribution measures[MEASURE_COUNT]; /* these and all below are of play */
    double low_1_fps, low_01_fps; /* the rate of the slowest 1% and 0.1% of the frames */
    double jitter_ms;             /* the median difference between two frames in a row */
    bool is_uneven, is_paced;
    bool keeps_time; /* a late frame is made up for, as by something that watches a clock */
    enum pacer pacer;
    stack_id pacer_stack;         /* where it waits, up to the program's own function */
    double split_ms[SPLIT_COUNT]; /* means */
    thread_id split_thread;
    struct display_summary display;
};

typedef VEC(struct series) series_list;

void series_list_finish(series_list *list);

/* Where the stretch of loading, or of play, that holds row `first` ends. */
size_t rows_stretch_end(const row_list *rows, size_t first);

/* Whether `row`, which may be NULL, is one of those in scope. */
static inline bool series_has_row(const struct series *series, const struct frame_row *row)
{
    return (uintptr_t)row - (uintptr_t)series->rows.items < series->rows.count * sizeof(*row);
}

/* Such as "cpu_busy_ms". Users' scripts rely on these names. */
const char *split_part_name(enum split_part part);
/* NULL for none. */
const char *display_source_name(enum display_source source);

bool frame_is_timed(const struct frame_row *row);
/* Timed, and not loading. */
bool frame_is_in_play(const struct frame_row *row);
/* Plainly longer or shorter than those around it. */
bool frame_is_off_beat(const struct frame_row *row, enum measure measure);
/* Timed, and either slow or not omitted. */
bool frame_has_path(const struct frame_row *row);
/* In play, and neither slow nor omitted. */
bool frame_is_ordinary(const struct frame_row *row);
