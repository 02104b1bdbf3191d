#include "jit/tsc.h"

#include "util/time.h"

#define ATTEMPTS 8
#define SHORTEST_SPAN_NS (20 * NS_PER_MS)

static uint64_t read_ticks(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

/* The thread may be preempted in between, so the quickest attempt counts. */
struct tsc_clock tsc_clock_now(void)
{
    struct tsc_clock best = {0};
    uint64_t best_ticks = UINT64_MAX;

    for (int i = 0; i < ATTEMPTS; i++) {
        uint64_t before = read_ticks();
        int64_t time_ns = time_now_ns(CLOCK_MONOTONIC);
        uint64_t taken = read_ticks() - before;
        if (before && taken < best_ticks) {
            best_ticks = taken;
            best = (struct tsc_clock){before + taken / 2, time_ns, 0};
        }
    }
    return best;
}

struct tsc_clock tsc_clock_since(struct tsc_clock earlier)
{
    int64_t until_ns = earlier.time_ns + SHORTEST_SPAN_NS;
    struct timespec until = {(time_t)(until_ns / NS_PER_S), (long)(until_ns % NS_PER_S)};

    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);

    struct tsc_clock now = tsc_clock_now();
    if (now.ticks > earlier.ticks)
        now.ns_per_tick =
            (double)(now.time_ns - earlier.time_ns) / (double)(now.ticks - earlier.ticks);
    return now;
}

int64_t tsc_clock_convert(const struct tsc_clock *clock, uint64_t ticks)
{
    double span_ns = (double)(int64_t)(ticks - clock->ticks) * clock->ns_per_tick;
    double limit_ns = (double)MAX_TIME_NS;

    return span_ns > -limit_ns && span_ns < limit_ns ? clock->time_ns + (int64_t)span_ns : -1;
}
