/* Checks the GPU times of one queue: records the probe, reads the capture as a trace would, and
 * compares that with the probe's own timestamps and with its fences. */
#pragma once

#include "doctor/trial.h"
#include "import/sideband/clock_test.h"

struct gpu_times {
    char *fault;        /* why they did not hold, or NULL */
    size_t batch_count; /* 0 if the queue has no timestamps, or the probe failed */
    struct clock_test clock;
    /* Medians of how far a slice reaches beyond the probe's own timestamps. Without a calibrated
     * clock only their sum is known, and the others are NAN. */
    double longer_ns, earlier_ns, later_ns;
};

/* `queue` is as the probe takes it. */
void gpu_times_init(struct gpu_times *times, struct trials *trials, const char *probe,
                    const char *queue);
void gpu_times_finish(struct gpu_times *times);
