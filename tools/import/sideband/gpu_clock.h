/* Turns a GPU's ticks into CLOCK_MONOTONIC.
 *
 * With calibration pairs the map runs straight from each pair to the next, which follows any drift.
 * Without them, or where they contradict what the host saw, it is estimated: no batch begins before
 * it is submitted, nor ends after it is seen finished. Either way the counter may wrap, and may
 * jump, as it does over a suspend. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/vec.h"

struct gpu_pair {
    uint64_t ticks;
    int64_t host_ns, error_ns;
};

/* A batch's timestamps, and the host's times that must enclose them. */
struct gpu_span {
    uint64_t begin_ticks, end_ticks;
    int64_t not_before_ns, done_ns;
};

typedef VEC(struct gpu_pair) gpu_pairs;
typedef VEC(struct gpu_span) gpu_spans;

enum gpu_clock_source {
    GPU_CLOCK_CALIBRATED,
    GPU_CLOCK_ESTIMATED,    /* there were no pairs */
    GPU_CLOCK_CONTRADICTED, /* estimated, since the pairs were wrong */
};

struct gpu_clock {
    enum gpu_clock_source source;
    int64_t error_ns; /* typical for pairs, and the worst for an estimate */
    double period_ns;
    uint64_t mask;
    VEC(struct gpu_point) points;
    VEC(struct gpu_run) runs;
};

/* Sorts both arrays. With neither a pair nor a span, the clock must not be asked anything. */
void gpu_clock_init(struct gpu_clock *clock, double period_ns, uint32_t valid_bits,
                    gpu_pairs *pairs, gpu_spans *spans);
void gpu_clock_finish(struct gpu_clock *clock);

/* Picks the point in the clock's history from which a span's ticks are converted. Returns false if
 * even from there they fall clearly outside the host's times. */
bool gpu_clock_anchor(const struct gpu_clock *clock, const struct gpu_span *span, size_t *anchor);
int64_t gpu_clock_to_ns(const struct gpu_clock *clock, size_t anchor, uint64_t ticks);
