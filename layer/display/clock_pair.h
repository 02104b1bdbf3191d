/* Ties a presentation engine's clock to CLOCK_MONOTONIC. */
#pragma once

#include <stdbool.h>

#include "common/clock.h"
#include "common/sideband.h"

#define CLOCK_PAIR_ATTEMPTS 3
#define CLOCK_PAIR_MAX_SPREAD_NS 200000

/* Sets a report's `time_ns` and `clock_ns`. `read_ns` returns 0 if it fails. Returns false if the
 * two cannot be read close together. */
static inline bool clock_pair_read(struct sb_display *report, uint64_t (*read_ns)(const void *),
                                   const void *clock)
{
    for (int i = 0; i < CLOCK_PAIR_ATTEMPTS; i++) {
        int64_t before_ns = now_ns();
        report->clock_ns = read_ns(clock);
        int64_t spread_ns = now_ns() - before_ns;

        report->time_ns = before_ns + spread_ns / 2;
        if (report->clock_ns && spread_ns <= CLOCK_PAIR_MAX_SPREAD_NS)
            return true;
    }
    return false;
}
