/* Times, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS 1000000
#define NS_PER_S 1000000000

/* Readers refuse a later time, which leaves room to add and subtract any two. */
#define MAX_TIME_NS (INT64_MAX / 4)

static inline int64_t time_now_ns(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}
