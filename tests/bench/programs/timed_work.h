/* The clocks, and the two lines that ../turns.py waits for. */
#pragma once

#include <stdio.h>
#include <time.h>

static inline double clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline void say_begin(void)
{
    puts("begin");
    fflush(stdout);
}

static inline void say_end(const char *key, double value)
{
    printf("end %s=%.2f\n", key, value);
    fflush(stdout);
}
