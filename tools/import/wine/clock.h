/* Works out which of the host's clocks an input's times are on. Needs schedule_build(). */
#pragma once

#include "timeline/timeline.h"

/* A moment at which a thread was running, outside Vulkan. */
struct wine_sighting {
    int64_t time_ns; /* on Wine's clock */
    uint32_t pid, tid;
};

typedef VEC(struct wine_sighting) wine_sightings;

#define WINE_MAX_SIGHTINGS 4096

struct wine_clock {
    enum host_clock host;
    int64_t offset_ns; /* added to Wine's times first */
    bool guessed;      /* the other clock is over a millisecond away, and may be the one */
    bool misses;       /* on neither clock does the input meet the capture */
};

/* Wine's clock is CLOCK_MONOTONIC_RAW up to 10.16, and CLOCK_BOOTTIME after. This picks the one on
 * which the sightings agree with the capture, or else `likely`. */
struct wine_clock wine_clock_find(struct timeline *timeline, const wine_sightings *sightings,
                                  bool coarse, enum host_clock likely);
int64_t wine_clock_convert(const struct timeline *timeline, const struct wine_clock *clock,
                           int64_t time_ns);
const char *wine_clock_name(const struct wine_clock *clock);
/* Prints what is in doubt. */
void wine_clock_report(const struct wine_clock *clock, const char *path);
