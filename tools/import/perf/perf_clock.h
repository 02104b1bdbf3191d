/* Moves a recording onto the timeline's clock. A reader adds its samples and scheduling with the
 * times that it finds, between perf_clock_begin() and perf_clock_align(). */
#pragma once

#include "timeline/timeline.h"

#define PERF_CLOCK_UNSTATED (-1)

struct perf_clock {
    struct timeline *timeline;
    size_t first_sample, first_other_sample, first_sleep, first_gap;
    VEC(size_t) first_events; /* by thread */
    int clock;                /* enum host_clock, or PERF_CLOCK_UNSTATED */
    int64_t offset_ns;        /* of a clock that was not stated */
    int64_t guess_ns;         /* a reader may set it, to what other evidence makes of that offset */
};

/* The enum host_clock for a clockid_t, or PERF_CLOCK_UNSTATED. */
int perf_host_clock(int id);

void perf_clock_begin(struct perf_clock *clock, struct timeline *timeline);
void perf_clock_finish(struct perf_clock *clock);

/* `id` is a clockid_t, or PERF_CLOCK_UNSTATED. The recording runs up to `end_ns`. A clock that can
 * only be guessed is marked in the timeline, and reported under the name `path`, with the
 * `remedy` to use next time. */
void perf_clock_align(struct perf_clock *clock, int id, int64_t end_ns, const char *path,
                      const char *remedy);

/* For any other time of the recording, once it has been aligned. */
int64_t perf_clock_convert(const struct perf_clock *clock, int64_t time_ns);
