#include "timeline/clocks.h"

void clocks_add(struct clocks *clocks, struct clock_reading reading)
{
    vec_push(&clocks->readings, reading);
}

void clocks_finish(struct clocks *clocks)
{
    vec_finish(&clocks->readings);
}

static int compare_readings(const void *a, const void *b)
{
    const struct clock_reading *left = a, *right = b;

    return COMPARE(left->ns[HOST_MONOTONIC], right->ns[HOST_MONOTONIC]);
}

void clocks_sort(struct clocks *clocks)
{
    vec_sort(&clocks->readings, compare_readings);
}

/* Unsigned, so that times from a damaged file wrap rather than overflow. */
static int64_t difference(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static int64_t by_reading(const struct clock_reading *reading, enum host_clock clock, int64_t ns)
{
    return difference(ns, difference(reading->ns[clock], reading->ns[HOST_MONOTONIC]));
}

int64_t clocks_to_monotonic(const struct clocks *clocks, enum host_clock clock, int64_t ns)
{
    size_t later;

    if (!clocks->readings.count || clock == HOST_MONOTONIC)
        return ns;
    vec_partition(later, &clocks->readings, reading, reading->ns[clock] <= ns);
    if (!later || later == clocks->readings.count)
        return by_reading(&clocks->readings.items[later ? later - 1 : 0], clock, ns);

    const struct clock_reading *after = &clocks->readings.items[later], *before = after - 1;
    int64_t early_ns = by_reading(before, clock, ns), late_ns = by_reading(after, clock, ns);

    /* Only RAW drifts from MONOTONIC. The others step, at a suspend or when the date is set. */
    if (clock != HOST_MONOTONIC_RAW)
        return early_ns <= after->ns[HOST_MONOTONIC] ? early_ns : late_ns;

    double share = ((double)ns - (double)before->ns[clock]) /
                   ((double)after->ns[clock] - (double)before->ns[clock] + 1);
    return difference(early_ns, (int64_t)(share * (double)difference(early_ns, late_ns)));
}
