/* The tracepoint sched:sched_waking, which tells who woke a thread. */
#pragma once

#include "formats/perf_record.h"

struct perf_waking_format {
    uint64_t id; /* the event's config; 0 if the format was not found */
    uint32_t pid_offset;
};

struct perf_waking {
    int32_t tid;       /* who is woken */
    bool by_interrupt; /* the thread of the sample only happened to be running */
};

/* `text` holds the tracepoint's format file from tracefs, perhaps among other things. */
struct perf_waking_format perf_waking_format_find(struct cursor text);

bool perf_waking_decode(struct perf_waking *waking, const struct perf_waking_format *format,
                        const struct perf_record *record);
