/* Which code lay at an address at a time, in one process. A search takes logarithmic time however
 * often addresses were reused. A zeroed one is empty. Not thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/vec.h"

struct jit_range {
    uint64_t start, end;
    int64_t from_ns, until_ns; /* it also ends where a later one covers it */
    uint32_t code, name;
    bool is_untimed; /* it came at some time from `from_ns` on */
};

struct jit_ranges {
    VEC(struct jit_range) all;

    /* A segment tree over the first `indexed_count` ranges. */
    size_t indexed_count;
    VEC(uint64_t) bounds;
    struct jit_node *nodes;
    uint32_t *members;
};

struct jit_found {
    uint32_t code; /* 0 if there was none */
    uint32_t offset;
    bool is_uncertain;         /* its time is not known, and code of another name lay there too */
    int64_t from_ns, until_ns; /* the answer is the same for these times */
};

void jit_ranges_finish(struct jit_ranges *ranges);

/* Returns its index in `all`. Its `until_ns` may be changed there later. */
uint32_t jit_ranges_add(struct jit_ranges *ranges, struct jit_range range);

struct jit_found jit_ranges_find(struct jit_ranges *ranges, uint64_t address, int64_t time_ns);
