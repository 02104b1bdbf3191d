/* The culprits whose gains are worth working out. */
#pragma once

#include "analysis/base/context.h"

#define MAX_REMOVALS 8

struct removal {
    struct gain gain;
    /* All time under this function or label goes. Without one, all of the cause in the pool. */
    string_id function;
    string_id job; /* which that function hands to other threads, and which goes with it */
    struct executor pool;
    const struct frame_row *first_row, *last_row; /* that `before_ms` is about */
};

struct removals {
    struct removal items[MAX_REMOVALS];
    unsigned count;
    struct analysis *analysis;
    VEC(uint16_t) stack_masks; /* as far as they were asked for */
};

/* The process has frames. */
void removals_init(struct removals *removals, struct analysis *analysis,
                   const struct process_report *process);
void removals_finish(struct removals *removals);

/* A bit for each of them that the cost is part of. */
unsigned removals_match(struct removals *removals, const struct cost *cost);
