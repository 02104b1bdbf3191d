/* The slices of a log's waits, signals and reads. A log repeats a few of them millions of times, so
 * those that differ only in their times share one name and one list of arguments. */
#pragma once

#include "import/wine/event.h"
#include "timeline/timeline.h"

struct wine_slices {
    struct timeline *timeline;
    struct map first_alike; /* by a hash of all that a slice says */
};

/* Where and when. Until the log has been read, `track` is the reader's own number for a thread. */
struct wine_span {
    int64_t begin_ns, end_ns;
    track_id track;
    uint8_t flags; /* enum slice_flag */
    bool coarse;
};

/* How a wait or a read ended: as in struct wine_event. */
struct wine_outcome {
    enum wine_result result;
    uint32_t value;
};

struct wine_read {
    uint32_t handle, size;
    string_id path;
};

void wine_slices_finish(struct wine_slices *slices);

/* `polls` is how many such waits in a row the slice stands for. */
slice_id wine_slices_add_wait(struct wine_slices *slices, const struct wine_span *span,
                              const struct wine_wait *wait, struct wine_outcome outcome,
                              uint32_t polls);
slice_id wine_slices_add_signal(struct wine_slices *slices, const struct wine_span *span,
                                const struct wine_event *event);
slice_id wine_slices_add_read(struct wine_slices *slices, const struct wine_span *span,
                              const struct wine_read *read, struct wine_outcome outcome);

/* What follows the last backslash or slash. */
const char *wine_base_name(const char *path);
