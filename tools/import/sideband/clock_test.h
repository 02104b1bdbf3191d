/* Measures how far off the GPU times of a sideband file can be, before any clamping.
 *
 * A batch cannot begin before its submit, nor end after its fence was seen. So the quickest start
 * among neighbouring batches limits how late their times can be, and the quickest fence how early.
 * The limits are tight only if batches were submitted one at a time, and waited for at once. */
#pragma once

#include <stdint.h>

#include "import/sideband/gpu_clock.h"
#include "util/file.h"

/* Over this many batches in a row, the error is taken to be constant. */
#define CLOCK_TEST_BURST 30

/* The error is qprof's time minus the true one. It lay between these throughout. */
struct clock_error {
    int64_t lowest_ns, highest_ns;
    int64_t proven_ns; /* at some time it was at least this large, either way */
};

struct tested_queue {
    uint32_t family, capabilities, timestamp_bits;
    size_t batch_count, timed_count;
    struct clock_error error; /* if any were timed */
};

struct clock_test {
    char *driver;
    double period_ns;
    enum gpu_clock_source source;
    double drift_ppm; /* of a calibrated clock: how much faster it runs than its period says */
    int64_t skew_ns;  /* of a contradicted clock: the error that its calibration would give */
    VEC(struct tested_queue) queues;
};

/* Takes the file's first device. Returns false if it has none; call finish either way. */
bool clock_test_init(struct clock_test *test, const struct input_file *file);
void clock_test_finish(struct clock_test *test);
