/* Tells a run that is recorded differently from those of the last few frames: it has a pipeline or
 * a kind that they lacked, or its push constants have changed after being steady. Such a run is the
 * likeliest to make its frame slow. Any thread may call. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define HABIT_BITS 12

/* The frames in which each was last so, by hash. A collision can only hide an unusual run.
 * A zeroed one has seen nothing. */
struct habits {
    _Atomic uint32_t seen[1 << HABIT_BITS];    /* a run with its constants */
    _Atomic uint32_t changed[1 << HABIT_BITS]; /* a run had constants that were not seen */
};

/* Adds one push to a digest that begins as 0. */
uint64_t habits_digest(uint64_t digest, uint32_t offset, uint32_t size, const void *values);

/* Notes a run, which `identity` tells from the others, and returns whether it is unusual. */
bool habits_note(struct habits *habits, uint32_t frame, uint64_t identity, uint64_t digest);
