/* A piece of JIT code as instructions, each with its samples. */
#pragma once

#include "timeline/jit.h"

struct jit_instruction {
    uint32_t offset, size;
    char *text;
    uint64_t samples;       /* at the instruction itself */
    uint64_t inner_samples; /* in what it called, or in the kernel because of it */
};

struct jit_listing {
    VEC(struct jit_instruction) instructions;
    /* Why nothing could be decoded, or NULL. There is then an entry for each place with samples. */
    const char *problem;
};

void jit_listing_init(struct jit_listing *listing, struct jit *jit, jit_code_id id);
void jit_listing_finish(struct jit_listing *listing);
