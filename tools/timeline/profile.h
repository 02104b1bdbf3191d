/* The CPU side of the timeline: samples and their stacks. */
#pragma once

#include <stdint.h>

#include "util/vec.h"

struct sample {
    int64_t time_ns;
    uint32_t thread;
};

struct profile {
    VEC(struct sample) samples;
};

void profile_init(struct profile *profile);
void profile_finish(struct profile *profile);
