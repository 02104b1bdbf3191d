/* What is due in a simulation, in order of time and then of adding. A zeroed one is empty. */
#pragma once

#include "util/vec.h"

struct event {
    int64_t time_ns;
    void (*fire)(void *object, uint64_t value);
    void *object;
    uint64_t value;
    uint64_t order; /* set by events_add() */
};

struct events {
    VEC(struct event) heap;
    uint64_t added;
};

void events_add(struct events *events, struct event event);
/* There must be one. */
struct event events_take(struct events *events);
