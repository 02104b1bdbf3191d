/* The stack of a sample in a perf.data: its call chain, or its copy of the stack, unwound. */
#pragma once

#include "import/perf/chain_tree.h"
#include "import/perf/perf_feed.h"
#include "jit/unwind_jit.h"
#include "symbols/unwind/perf_registers.h"
#include "symbols/unwind/unwind_elf.h"
#include "symbols/unwind/unwind_pe.h"

struct perf_stacks {
    struct chain_tree tree;
    struct unwind_elf eh_frame, debug_frame;
    struct unwind_jit jit_tables;
    struct unwind_pe pdata;
    struct unwinder unwinder;
    struct unwound unwound;
    chain_list entries; /* of the sample at hand, innermost first */
};

/* Borrows all four, and must not move. */
void perf_stacks_init(struct perf_stacks *stacks, struct timeline *timeline, struct names *names,
                      struct perf_tasks *tasks, struct perf_jit *jit);
/* Returns the stacks by their numbers, for free(). */
stack_id *perf_stacks_finish(struct perf_stacks *stacks);

/* Adds the sample's stack on top of `root`, which may be 0, and returns a number for it. `is_time`
 * if it is a sample of CPU time. */
uint32_t perf_stacks_add(struct perf_stacks *stacks, stack_id root, enum perf_cpu_family family,
                         const struct perf_item *item, bool is_time);
