/* Seeded random numbers for property tests. QPROF_TEST_SEEDS sets how many seeds each one tries. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

static inline uint64_t dice_seed_count(uint64_t usual)
{
    const char *wanted = getenv("QPROF_TEST_SEEDS");

    return wanted ? strtoull(wanted, NULL, 10) : usual;
}

/* From `low` to `high`, both included. `state` starts as the seed. */
static inline int64_t dice_roll(uint64_t *state, int64_t low, int64_t high)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15ull;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
    return low + (int64_t)((bits ^ bits >> 31) % (uint64_t)(high - low + 1));
}
