/* Finds the unit of work that a sequence of submits and waits repeats. It goes by their order
 * first, and by their times where the order cannot tell. The cost is linear in the number of
 * events. */
#pragma once

#include <stdbool.h>

#include "timeline/ids.h"
#include "util/vec.h"

#define LEAST_UNITS 16

struct work_event {
    int64_t begin_ns, end_ns;
    thread_id thread;
    uint32_t queue;    /* that it submits to, or 0 for a wait */
    bool follows_hole; /* no unit holds both this and the one before it */
};

/* From the end of the event `after` to the end of the event `last`. */
struct work_unit {
    size_t after, last;
    size_t number; /* its place among those that were found */
};

typedef VEC(struct work_unit) unit_list;

/* The events are in the order of their ends. The caller owns the list, which is empty if the work
 * does not repeat. */
unit_list repeats_find(const struct work_event *events, size_t count);

int64_t repeats_covered_ns(const struct work_event *events, const unit_list *units);
