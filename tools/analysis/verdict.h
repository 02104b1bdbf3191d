/* What limits the rate of the ordinary frames. Each frame's critical path casts a vote, by its
 * length, so that a mix of CPU-bound and GPU-bound frames is not taken for the two taking turns. */
#pragma once

#include "analysis/costs.h"

/* Users' scripts rely on these names. */
#define BOUNDS(X)                                                                                  \
    X(UNKNOWN, "unknown")                                                                          \
    X(CPU, "cpu")                                                                                  \
    X(GPU, "gpu")                                                                                  \
    X(PRESENT, "present")                                                                          \
    X(SERIAL, "serial")                                                                            \
    X(WAITING, "waiting")

enum bound {
#define X(id, name) BOUND_##id,
    BOUNDS(X)
#undef X
    BOUND_COUNT
};

struct verdict {
    enum bound bound;
    double frame_share;         /* of the time, in frames that are bound so */
    double shares[CAUSE_COUNT]; /* of the critical path, in all ordinary frames */
    double cpu_side_share;      /* the same, for all that threads did but wait */
    struct place place;         /* that matters most to the bound */
    const char *culprit;        /* where it waits, or NULL */
    bool is_limiter;            /* the program sleeps to hold a rate */
    bool is_unsampled;          /* whether the thread ran or slept is not known */
};

/* A path's time, by what it means for the verdict. */
struct path_sums {
    double cause_ns[CAUSE_COUNT];
    double unseen_ns; /* of a thread, outside Vulkan */
    double timer_ns;
    double present_work_ns; /* running in a present, rather than held back by it */
};

/* A zeroed one is empty. */
struct ballot {
    double bound_ns[BOUND_COUNT];
    struct path_sums sums;
    struct costs costs;
};

const char *bound_name(enum bound bound);

void path_sums_add(struct path_sums *sums, const struct step *step, int sign);

/* `is_paced` tells that frames come at a very even rate, as something holds them to it. */
void ballot_add(struct ballot *ballot, const struct path_sums *sums, bool is_paced);
/* Also frees the ballot. The caller has added the paths' costs to it. */
struct verdict ballot_finish(struct ballot *ballot, struct walker *walker);
