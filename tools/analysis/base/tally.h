/* Finds the id with the largest sum, of time or of anything else. A zeroed one is empty. */
#pragma once

#include <stdint.h>

#include "util/map.h"
#include "util/vec.h"

struct tally {
    VEC(int64_t) sums;
    struct map ids;
    uint32_t winner;
    int64_t winner_sum, total;
};

/* Ignores the id 0. */
void tally_add(struct tally *tally, uint32_t id, int64_t amount);

/* Ends the tally. Returns the winner if it has `least`, or else 0. */
uint32_t tally_finish(struct tally *tally, double least);
