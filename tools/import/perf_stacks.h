/* The stack of a sample in a perf.data: its call chain, or its copy of the stack, unwound. */
#pragma once

#include "formats/perf_chain.h"
#include "formats/perf_registers.h"
#include "import/perf_jit.h"
#include "import/stack_builder.h"
#include "jit/unwind_jit.h"
#include "symbols/unwind_elf.h"
#include "symbols/unwind_pe.h"

/* Threads share these by their ids. */
#define PERF_STACKS_PATHS 64

/* Most of a stack is as in the thread's last one, so the callers in that are kept. */
struct perf_path {
    VEC(struct perf_level) levels; /* outermost first */
    uint32_t sample_count;
    int32_t pid;
    stack_id root;
    bool is_time;
    uint64_t changes; /* to mappings and JIT code, when the levels were named */
};

struct perf_stacks {
    struct stack_builder builder;
    struct perf_tasks *tasks;
    struct perf_jit *jit;
    struct unwind_elf eh_frame, debug_frame;
    struct unwind_jit jit_tables;
    struct unwind_pe pdata;
    struct unwinder unwinder;
    struct unwound unwound;
    chain_list entries; /* of the sample at hand, innermost first */
    struct perf_path paths[PERF_STACKS_PATHS];
};

/* Borrows all four, and must not move. */
void perf_stacks_init(struct perf_stacks *stacks, struct timeline *timeline, struct names *names,
                      struct perf_tasks *tasks, struct perf_jit *jit);
void perf_stacks_finish(struct perf_stacks *stacks);

/* Builds the sample's stack on top of `root`, which may be 0. `is_time` if it is a sample of
 * CPU time. */
stack_id perf_stacks_build(struct perf_stacks *stacks, stack_id root, enum perf_cpu_family family,
                           const struct perf_event_attr *attr, const struct perf_record *record,
                           bool is_time);
