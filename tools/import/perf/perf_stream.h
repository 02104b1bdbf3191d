/* The kernel's records in a perf.data: unpacked, decoded and put in order of time. */
#pragma once

#include "import/perf/perf_feed.h"
#include "timeline/spans.h"

struct perf_hole {
    size_t offset;
    int64_t before_ns, after_ns;
};

struct perf_stream_end {
    const char *problem; /* why it stopped early, or NULL */
    bool is_too_tight;   /* that is the limit on what compressed records unpack to */
    size_t left;         /* of the header's `records`, where it stopped */
    /* Where it went on after damage, which the caller frees. */
    VEC(struct perf_hole) holes;
    uint64_t skipped; /* records that made no sense */
};

/* Adds to the header what a pipe says of itself on the way. The handler may run on another
 * thread, but never while the header changes. Unless `wanted` is NULL, it may leave out the samples
 * and the switches that do not bear on those spans of the timeline. */
struct perf_stream_end perf_stream_read(const struct input_file *file, struct perf_header *header,
                                        const span_list *wanted, perf_record_handler *handle,
                                        void *user);
