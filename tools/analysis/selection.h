/* The part of a capture that the user asked for. */
#pragma once

#include "timeline/timeline.h"

struct selection {
    bool has_frames;
    uint64_t first_frame, last_frame;
    bool has_time;
    struct span time; /* from the start of the capture */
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

/* Whether it leaves any time out. */
static inline bool selection_has_window(const struct selection *selection)
{
    return selection->has_frames || selection->has_time || selection->around_hitches;
}
