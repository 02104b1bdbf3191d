/* How the frames of two reports, A and B, differ. It borrows them. Pairs of values are A's and then
 * B's. */
#pragma once

#include <math.h>

#include "report/report.h"

enum metric {
    METRIC_MEAN,
    METRIC_P50,
    METRIC_P99,
    METRIC_COUNT,
};

enum trend {
    TREND_SAME = 0,
    TREND_SLOWER = 1,
    TREND_FASTER = 2,
    TREND_MIXED = TREND_SLOWER | TREND_FASTER,
};

struct side {
    const struct report *report;
    const struct process_report *process;
    const struct series *series;
    double outlier_ms; /* the few frames that are slower are judged only as hitches */
    size_t outlier_count;
};

struct metric_change {
    const char *name;
    double ms[2];
    double noise_ms; /* a smaller difference is none; infinite with too few frames */
    enum trend trend;
};

struct cost_change {
    enum cause cause;
    double ms[2];       /* per frame */
    struct ranked item; /* its name and executor, in the report of `side` */
    int side;
};

struct hitch_change {
    enum cause cause;
    const char *culprit;
    size_t counts[2];
    double extra_ms[2];
    double longest_ms[2];
    const struct hitch *worst[2]; /* NULL for a side that has none */
    enum trend trend;
};

typedef VEC(struct cost_change) cost_change_list;

/* What adds most to the slower side, as comparison_main_trend() tells it. */
struct main_change {
    enum change_kind {
        CHANGE_NONE,
        CHANGE_IN_FRAMES,  /* `blame` is of the mean ordinary frame, against the other side's */
        CHANGE_IN_HITCHES, /* it is the worst of them */
    } kind;
    int side;
    struct hitch blame; /* in the report of that side */
};

struct comparison {
    struct side sides[2];
    enum trend trend;
    enum trend freeze;   /* slower if B froze, and A did not or for much less time */
    double disturbed_ms; /* per frame: how much more one run waited for a CPU, on a busy machine */
    double regression_percent; /* the largest slowdown that is not noise, or 0 */
    struct metric_change metrics[METRIC_COUNT];
    struct main_change culprit;
    cost_change_list costs;           /* the largest first */
    VEC(struct hitch_change) hitches; /* those that changed first */
};

void comparison_finish(struct comparison *comparison);

const char *trend_name(enum trend trend);

/* Never mixed: it is then that of the median or else the mean, or else slower. */
enum trend comparison_main_trend(const struct comparison *comparison);

/* What the hitches add to a frame of `side`, beyond what they add to one of the other. */
double hitch_change_added_ms(const struct comparison *comparison, const struct hitch_change *change,
                             int side);

static inline double side_frame_count(const struct side *side)
{
    return (double)side->series->measures[MEASURE_FRAME].count;
}

/* Whether both runs have enough frames for a change in frame time to be told from noise. */
static inline bool comparison_can_tell(const struct comparison *comparison)
{
    return isfinite(comparison->metrics->noise_ms);
}

static inline double metric_percent(const struct metric_change *metric)
{
    return 100 * (metric->ms[1] / metric->ms[0] - 1);
}
