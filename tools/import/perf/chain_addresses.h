/* Numbers the addresses in a perf.data's call chains. An address keeps its number for as long as
 * the same code is there. */
#pragma once

#include "import/base/stack_builder.h"
#include "import/perf/address_namer.h"
#include "import/perf/perf_jit.h"
#include "symbols/modules/perf_chain.h"

/* What each sample needs comes first. */
struct chain_spot {
    int64_t from_ns, until_ns; /* between which the same JIT code, or none, is there */
    uint64_t context;
    uint32_t mapping_changes; /* when it was last seen to be at `offset` in that module */
    jit_code_id code;

    /* The caller's own. It counts samples only in JIT code. */
    uint32_t last_node, last_caller, last_end, last_end_caller;
    uint32_t samples, recurring_samples, callees_samples;

    uint32_t module_id;
    uint64_t offset;
    union {
        uint32_t place; /* without JIT code: the namer's number */
        stack_frame_id frame;
    };
    uint32_t code_offset;
};

struct chain_spots {
    struct place_namer namer;
    struct perf_tasks *tasks;
    struct perf_jit *jit;
    VEC(struct chain_spot) all; /* the first is none */
    struct map ids;
    uint64_t jit_changes; /* when `ids` was begun */
};

/* Borrows all three, and must not move. */
void chain_spots_init(struct chain_spots *spots, struct names *names, struct perf_tasks *tasks,
                      struct perf_jit *jit);
/* Hands the counts of samples to the JIT code. Returns each spot's frames as `builder` numbers
 * them, for free(). */
uint32_t *chain_spots_finish(struct chain_spots *spots, struct stack_builder *builder);

/* Starts on a sample. Returns a number that grows whenever any address may have changed its spot,
 * other than at the spot's own `until_ns`. */
uint64_t chain_spots_begin(struct chain_spots *spots, const struct perf_record *record);

/* Returns a guess for chain_spots_find(), good until the next chain_spots_begin(). Guessing a whole
 * chain first lets its lookups wait for memory together. */
static inline uint32_t chain_spots_guess(const struct chain_spots *spots, struct chain_entry entry)
{
    uint32_t id = map_get(&spots->ids, entry.address, (uint32_t)spots->jit->pid);

    return spots->all.items[id].context == entry.context ? id : 0;
}

/* Returns 0 if it comes upon a perf map, which may name the callers too: begin the sample again. */
uint32_t chain_spots_find(struct chain_spots *spots, struct chain_entry entry, uint32_t guess);
