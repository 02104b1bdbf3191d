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

/* Gets the runs that begin or end with one sample: at least one, each inside the one before. */
typedef void sample_run_visitor(void *user, const struct sample_run *runs, size_t count,
                                bool at_end);

/* Begins to work them out, on another thread if there are many. Borrows `timeline`, which needs
 * profile_sort() and must not change. */
struct sample_runs *sample_runs_create(const struct timeline *timeline);
void sample_runs_destroy(struct sample_runs *runs);

/* Visits each run as it begins and as it ends, one thread after another, in the order in which
 * they nest. Threads without a `sample_track` are left out. Call it once. Returns how many
 * there were. */
uint64_t sample_runs_visit(struct sample_runs *runs, sample_run_visitor *visit, void *user);
