/* Runs of samples in one function, which a trace shows as `sample` slices. There can be many for
 * each sample, so they are worked out as they are written, and never stored. */
#pragma once

#include "timeline/timeline.h"

struct sample_run {
    int64_t begin_ns, end_ns;
    track_id track;
    string_id name;
    uint32_t depth; /* 0 for a root */
    uint32_t sample_count;
};

typedef void sample_run_visitor(void *user, const struct sample_run *run, bool at_end);

/* Visits each run as it begins and as it ends, one thread after another, in the order in which
 * they nest. Threads without a `sample_track` are left out. Needs profile_sort(). Returns how many
 * there were. */
uint64_t sample_runs_visit(const struct timeline *timeline, sample_run_visitor *visit, void *user);
