/* Readings of the host's clocks taken together, by which times on any of them become
 * CLOCK_MONOTONIC. Part of the timeline. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/vec.h"

enum host_clock {
    HOST_MONOTONIC,
    HOST_MONOTONIC_RAW,
    HOST_BOOTTIME,
    HOST_REALTIME,
    HOST_CLOCK_COUNT,
};

struct clock_reading {
    int64_t ns[HOST_CLOCK_COUNT];
};

struct clocks {
    VEC(struct clock_reading) readings;
};

void clocks_add(struct clocks *clocks, struct clock_reading reading);
void clocks_finish(struct clocks *clocks);

/* Converts by the readings on either side of `ns`, or by the nearest one outside them. With no
 * readings it returns `ns`. Call clocks_sort() after the last clocks_add(). */
void clocks_sort(struct clocks *clocks);
int64_t clocks_to_monotonic(const struct clocks *clocks, enum host_clock clock, int64_t ns);
