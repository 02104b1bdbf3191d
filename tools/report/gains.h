/* What the frames would take without a culprit. */
#pragma once

#include "report/findings.h"

struct gain {
    const char *culprit;
    enum cause cause;
    /* A group's worst hitch, or a slowdown's. NULL for a function on the path of usual frames. */
    const struct hitch *blame;

    /* That hitch, or the median of that slowdown, or else of all frames: as recorded, and without
     * the culprit. */
    double before_ms, after_ms;
    double p50_ms, p99_ms; /* of all frames, without the culprit */

    /* What limits those frames then: a thread, its pool or a queue, unless it is the pacer. */
    struct executor then_executor;
    enum pacer then_pacer;
    /* That limit was never waited for in the recording, so where it would be is a guess. */
    bool inferred;
    bool may_be_capped; /* few frames were nearly so fast, so a limiter might not show */

    /* Without `blame`: its mean time in a frame, alone and with its callees, which go too. */
    double own_ms, inclusive_ms;
};

typedef VEC(struct gain) gain_list;
