#pragma once

#include <stdint.h>
#include <time.h>

/* Neither inlined, nor cloned under another name. */
#ifdef __clang__
#define FUNCTION __attribute__((noinline))
#else
#define FUNCTION __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

INLINED int64_t now_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000ll + now.tv_nsec;
}

/* Goes by CPU time, so that a busy machine gives as many samples as an idle one. */
INLINED void burn(long ms)
{
    int64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;

    while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns) {
        for (int i = 0; i < 300000; i++)
            __asm__ volatile("");
    }
}
