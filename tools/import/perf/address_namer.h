/* Finds the names of places on a thread of its own, while the caller reads on. Opening a library's
 * symbols takes as long as unwinding tens of thousands of samples. The two share no handle, since
 * the caller's modules are in a table of its own. */
#pragma once

#include "symbols/modules/perf_tasks.h"
#include "symbols/names/names.h"
#include "util/work_queue.h"

struct named_place {
    struct module *module; /* of the names' table */
    uint64_t offset;
    struct location location;
};

typedef VEC(struct named_place) named_places;

struct place_namer {
    struct names *names;
    struct map twins, numbers;
    struct work_queue work_queue;
    named_places batches[WORK_QUEUE_SLOTS];
    named_places named; /* only the naming thread adds to it */
};

/* It must not move, and has `names` to itself until it is finished. */
void place_namer_init(struct place_namer *namer, struct names *names);
/* Returns the places in the order of their numbers, for vec_finish(). */
named_places place_namer_finish(struct place_namer *namer);

/* Returns the place's number, counted from 1. It never waits. */
uint32_t place_namer_add(struct place_namer *namer, const struct code_place *place);
