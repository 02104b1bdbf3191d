/* Reads samples' call chains, and finds how much of each is as in its thread's last. That needs
 * nothing but the records, so the thread that reads the file does it ahead of the chain tree. */
#pragma once

#include "symbols/modules/perf_chain.h"

/* Threads take trails by their ids. Any would be right; a thread's own is quick. */
#define CHAIN_TRAIL_COUNT 16

struct call_chain {
    const struct chain_entry *entries; /* innermost first */
    uint32_t count;
    bool is_cut;
    /* So many outermost entries are those of the trail's chain with the number before. */
    uint32_t shared;
    uint64_t number; /* 0 for one that was not compared */
};

/* A zeroed one is ready. */
struct chain_reader {
    struct last_chain {
        chain_list entries;
        uint64_t number;
    } trails[CHAIN_TRAIL_COUNT];
    chain_list spare;
};

static inline size_t chain_trail_index(const struct perf_record *record)
{
    return (uint32_t)record->tid % CHAIN_TRAIL_COUNT;
}

/* The entries last until the next call. */
struct call_chain chain_reader_read(struct chain_reader *reader, const struct perf_record *record);
void chain_reader_finish(struct chain_reader *reader);
