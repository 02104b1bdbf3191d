/* What a trace shows: a part of a timeline, and a report's findings as more slices. Both kinds of
 * trace are written from its `contents`. */
#pragma once

#include "report/report.h"

struct trace_part {
    const span_list *spans; /* merged; NULL for all of the timeline */
    int32_t pid;            /* 0 for all processes */
};

struct trace_view {
    struct timeline contents;
};

/* Consumes both, since a copy would double the memory of a large capture. The report may be zeroed.
 */
void trace_view_init(struct trace_view *view, struct timeline *timeline, struct report *report,
                     struct trace_part part);
void trace_view_finish(struct trace_view *view);
