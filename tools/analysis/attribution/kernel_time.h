/* An ordinary user gets no sample of a thread that runs in the kernel. This tells what it can of
 * such time from around it. */
#pragma once

#include "analysis/attribution/culprit.h"

struct kernel_time {
    struct culprit last_seen; /* of the samples that came just before it */
    double share;             /* of the time, that came after that function */
    bool is_enclosed;         /* most of that was followed by the same function too */
    const char *note;         /* the report's; tells of the counter that grew, if one did */
};

/* Of the pool's threads, along the difference's path. */
struct kernel_time kernel_time_find(struct analysis *analysis, const struct call_counts *calls,
                                    const struct difference *difference, thread_id pool);
