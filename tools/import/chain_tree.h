/* Names the call chains of a perf.data. Samples keep taking the same ways through the code, so it
 * keeps those as a tree, and names each step from one address to the next only once. */
#pragma once

#include "formats/perf_chain.h"
#include "import/perf_jit.h"
#include "import/stack_builder.h"

struct chain_tree {
    struct stack_builder builder;
    struct perf_tasks *tasks;
    struct perf_jit *jit;
    VEC(struct chain_node) nodes; /* callers before their callees */
    struct map roots, callees;
    uint64_t changes; /* to mappings and JIT code, when the nodes were named */
};

/* Borrows all four. */
void chain_tree_init(struct chain_tree *tree, struct timeline *timeline, struct names *names,
                     struct perf_tasks *tasks, struct perf_jit *jit);
/* Only now has all JIT code its counts of samples. */
void chain_tree_finish(struct chain_tree *tree);

/* Builds the stack for the record's `entries`, which are innermost first, on top of `root`.
 * `is_time` if it is a sample of CPU time. */
stack_id chain_tree_add(struct chain_tree *tree, const struct perf_record *record, stack_id root,
                        const chain_list *entries, bool is_time);
