/* Measures what the layer costs on one queue, by pairs of runs with and without it. */
#pragma once

#include "doctor/trial.h"

/* In the order in which the probe prints them. */
enum gpu_work {
    WORK_SUBMIT,
    WORK_FRAME,
    WORK_LABELLED_FRAME,
    WORK_COUNT,
};

struct gpu_cost {
    double bare_ns;  /* the median; 0 if the queue cannot do that work */
    double added_ns; /* the median of the pairs' differences */
    double least_added_ns, most_added_ns;
};

struct gpu_costs {
    char *fault; /* why nothing was measured, or NULL; for the caller to free */
    struct gpu_cost of[WORK_COUNT];
    double timed_label_share; /* NAN if there were no labels */
};

/* `queue` is as the probe takes it. There must be at least one pair. */
struct gpu_costs gpu_costs_measure(struct trials *trials, const char *probe, const char *queue,
                                   unsigned pair_count);
