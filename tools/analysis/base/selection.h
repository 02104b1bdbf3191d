/* The part of a capture that the user asked for. */
#pragma once

#include "timeline/timeline.h"
#include "util/alloc.h"

struct selection {
    bool has_frames;
    uint64_t first_frame, last_frame;
    bool has_time;
    struct span time;   /* from the start of the capture */
    const char *option; /* that gave the range, such as "frames", for messages */
    bool around_hitches;
    int32_t pid; /* 0 for all */
};

/* What the analysis looks at. The rest of the timeline is only context. */
struct scope {
    struct span window;
    int32_t pid;
};

#define WHOLE_SCOPE ((struct scope){ALL_TIME, 0})

/* From the first thing in the timeline to the last. */
struct span timeline_extent(const struct timeline *timeline);

/* Prints why and returns false if the capture has nothing of the kind. Where several windows
 * have those frames, it takes the one with the most. */
bool selection_resolve(const struct selection *selection, const struct timeline *timeline,
                       struct scope *scope);

/* Prints that the scope has no frame of that number, and which is nearest. */
void scope_refuse_frame(struct scope scope, const struct timeline *timeline, uint64_t number);

/* Whether it leaves any time out. */
static inline bool selection_has_window(const struct selection *selection)
{
    return selection->has_frames || selection->has_time || selection->around_hitches;
}

static inline bool scope_has_process(struct scope scope, const struct timeline *timeline,
                                     process_id process)
{
    return !scope.pid || timeline->processes.items[process].pid == scope.pid;
}

static inline bool scope_overlaps(struct scope scope, int64_t begin_ns, int64_t end_ns)
{
    return end_ns > scope.window.begin_ns && begin_ns < scope.window.end_ns;
}

/* How much of a span lies in the scope's window. */
static inline int64_t scope_overlap_ns(struct scope scope, int64_t begin_ns, int64_t end_ns)
{
    return MAX(MIN(end_ns, scope.window.end_ns) - MAX(begin_ns, scope.window.begin_ns), 0);
}
