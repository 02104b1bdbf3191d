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

struct sample_runs {
    const struct timeline *timeline;
    struct run_node *nodes; /* by stack */
    uint16_t *shared;       /* by sample: how many of the runs of the one before go on in it */
    uint64_t count;         /* of runs */
};

/* Borrows the timeline, and needs profile_sort(). Threads without a `sample_track` are left out. */
void sample_runs_init(struct sample_runs *runs, const struct timeline *timeline);
void sample_runs_finish(struct sample_runs *runs);

/* Visits each run as it begins and as it ends, one thread after another, in the order in which
 * they nest. The visits are cut into `part_count` parts of about one size, of which this makes one,
 * so a run may end in a later part. Any number of threads may call. */
void sample_runs_visit(const struct sample_runs *runs, unsigned part, unsigned part_count,
                       sample_run_visitor *visit, void *user);
