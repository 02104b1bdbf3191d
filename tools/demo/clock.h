#pragma once

#include <time.h>

static inline double clock_ms(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static inline void sleep_ms(double ms)
{
    long long ns = (long long)(ms * 1e6);

    nanosleep(&(struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)}, NULL);
}

/* Repeats the statement that follows until the thread has had `ms` of CPU time. */
#define for_cpu_ms(ms)                                                                             \
    for (double end_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID) + (ms);                                 \
         clock_ms(CLOCK_THREAD_CPUTIME_ID) < end_ms;)

/* The same by the clock on the wall. */
#define for_ms(ms)                                                                                 \
    for (double end_ms = clock_ms(CLOCK_MONOTONIC) + (ms); clock_ms(CLOCK_MONOTONIC) < end_ms;)
