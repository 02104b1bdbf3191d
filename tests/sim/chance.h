/* The simulator's random draws. `dice` is the state of support/dice.h. */
#pragma once

#include <math.h>
#include <stdbool.h>

#include "support/dice.h"
#include "util/alloc.h"

#define chance_pick(dice, array) ((array)[chance_below(dice, ARRAY_SIZE(array))])

static inline unsigned chance_below(uint64_t *dice, size_t count)
{
    return (unsigned)dice_roll(dice, 0, (int64_t)count - 1);
}

static inline double chance_between(uint64_t *dice, double low, double high)
{
    return low + (high - low) * chance_below(dice, 1 << 30) / (1 << 30);
}

static inline bool chance_of(uint64_t *dice, double probability)
{
    return chance_between(dice, 0, 1) < probability;
}

/* Each doubling is as likely as any other. */
static inline double chance_scale(uint64_t *dice, double low, double high)
{
    return exp(chance_between(dice, log(low), log(high)));
}

/* A factor near 1 that is about log-normal. */
static inline double chance_noise(uint64_t *dice, double deviation)
{
    double sum = 0;

    for (int i = 0; i < 3; i++)
        sum += chance_between(dice, -1, 1);
    return exp(deviation * sum);
}
