/* What each thread and queue of a process did in some frames in a row, and whom it waited for. */
#pragma once

#include "analysis/critical_path/walk.h"

struct lane_step {
    struct step step;
    struct executor awaited; /* who ended it, if it is a wait */
    bool gives_way;          /* a wait that lasts as long as the other takes, and no longer */
};

struct stretch {
    struct analysis *analysis;
    process_id process;
    const struct frame_row *rows; /* each follows the one before it */
    size_t row_count;
    struct span span;
    VEC(struct lane_step) steps; /* by lane_of() and then time */
};

void stretch_init(struct stretch *stretch, struct analysis *analysis, process_id process,
                  const struct frame_row *rows, size_t row_count);
void stretch_finish(struct stretch *stretch);

/* Whether it has steps of that executor. */
bool stretch_follows(const struct stretch *stretch, struct executor executor);
/* The index of the frame that goes on at that time. */
size_t stretch_frame_at(const struct stretch *stretch, int64_t time_ns);

/* As lane_of(), but equal for the threads of a pool. */
static inline uint32_t stretch_pool_of(const struct stretch *stretch, struct executor executor)
{
    return lane_of(analysis_pool_of(stretch->analysis, executor));
}
