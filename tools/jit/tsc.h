/* Turns readings of x86's time stamp counter into nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The counter read `ticks` at `time_ns`. */
struct tsc_clock {
    uint64_t ticks;
    int64_t time_ns;
    double ns_per_tick; /* 0 if it is not known */
};

/* This machine's counter against CLOCK_MONOTONIC, with no rate. Zeroed where there is none. */
struct tsc_clock tsc_clock_now(void);

/* The same with its rate since an earlier reading, for which it waits up to 20 ms. */
struct tsc_clock tsc_clock_since(struct tsc_clock earlier);

/* Negative for a time that cannot be. */
int64_t tsc_clock_convert(const struct tsc_clock *clock, uint64_t ticks);
