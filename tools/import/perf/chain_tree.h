/* Gathers the call chains of a perf.data in a tree, and makes stacks of them once all are known.
 * By then another thread has found most of the names. */
#pragma once

#include "import/perf/chain_addresses.h"
#include "import/perf/chain_reader.h"

/* The callers in a thread's last chain, outermost first. The next mostly begins with the same. */
struct chain_trail {
    VEC(struct chain_caller) callers;
    VEC(bool) has_code; /* by id: whether any of them is in that JIT code */
    int32_t pid;
    stack_id root;
    uint32_t root_node;
    uint64_t changes; /* from chain_spots_begin() */
    uint64_t chain_number;
    uint32_t samples;
};

struct chain_tree {
    struct stack_builder builder;
    struct chain_spots spots;
    VEC(struct chain_node) nodes; /* of callers, each after its own caller */
    VEC(struct chain_end) ends;   /* of the chains in the tree */
    struct map roots, callees;
    struct chain_trail trails[CHAIN_TRAIL_COUNT];
    VEC(uint32_t) guesses; /* only room */
    VEC(stack_id) stacks;  /* of the chains before those */
};

/* Borrows all four, and must not move. */
void chain_tree_init(struct chain_tree *tree, struct timeline *timeline, struct names *names,
                     struct perf_tasks *tasks, struct perf_jit *jit);
/* Returns each chain's stack, for free(). Only now has all JIT code its counts of
 * samples. */
stack_id *chain_tree_finish(struct chain_tree *tree);

/* Adds the record's chain, of at least one entry, on top of `root`. `is_time` if it is a sample of
 * CPU time. Returns the index of its stack in what chain_tree_finish() returns. */
uint32_t chain_tree_add(struct chain_tree *tree, const struct perf_record *record, stack_id root,
                        const struct call_chain *chain, bool is_time);
