/* A ring of sideband records. Any thread may reserve and commit, without a lock and without
 * waiting: a record that does not fit is dropped and counted. One thread peeks and consumes. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "common/sideband.h"

/* The writers' side and the reader's have a cache line each. */
struct ring {
    _Alignas(64) _Atomic uint64_t head;
    uint8_t *bytes;
    uint32_t capacity;
    _Alignas(64) _Atomic uint64_t tail;
    _Atomic uint64_t dropped;
};

/* Whole records, in the order in which they were reserved. */
struct ring_span {
    uint8_t *bytes;
    uint32_t size;
    uint32_t count;
};

#define ring_span_foreach(record, span)                                                            \
    for (const struct sb_record *(record) = (const void *)(span).bytes;                            \
         (const uint8_t *)(record) < (span).bytes + (span).size;                                   \
         (record) = (const void *)((const uint8_t *)(record) + (record)->size))

/* `capacity` is a power of two. A forked child does not inherit the memory. With `populate`, no
 * hook takes a page fault. */
bool ring_init(struct ring *ring, uint32_t capacity, bool populate);
void ring_finish(struct ring *ring);

/* Returns `size` zeroed bytes (a multiple of 8), or NULL. The reader stops at a record until it is
 * committed, so do nothing slow in between. */
struct sb_record *ring_reserve(struct ring *ring, uint16_t type, size_t size);
void ring_commit(struct sb_record *record);

/* The oldest committed records that are contiguous. They stay until they are consumed. */
struct ring_span ring_peek(struct ring *ring, uint32_t max_count);
void ring_consume(struct ring *ring, struct ring_span span);
