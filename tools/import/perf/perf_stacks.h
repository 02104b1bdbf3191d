/* The stack of a sample in a perf.data: its call chain, or its copy of the stack, unwound. */
#pragma once

#include "import/base/stack_builder.h"
#include "import/perf/perf_jit.h"
#include "jit/unwind_jit.h"
#include "symbols/modules/perf_chain.h"
#include "symbols/unwind/perf_registers.h"
#include "symbols/unwind/unwind_elf.h"
#include "symbols/unwind/unwind_pe.h"

struct perf_stacks {
    struct perf_tasks *tasks;
    struct perf_jit *jit;
    struct stack_builder builder;
    enum perf_cpu_family family; /* the reader sets it */

    struct unwind_elf eh_frame, debug_frame;
    struct unwind_jit jit_tables;
    struct unwind_pe pdata;
    struct unwinder unwinder;
    struct unwound unwound;
    chain_list entries;           /* of the sample at hand, innermost first */
    VEC(struct stack_step) steps; /* the same, outermost first */
    pid_t steps_pid;
    stack_id steps_root;

    VEC(struct resolved_address) addresses;
    struct map address_numbers; /* by address and pid: an index plus one */
    VEC(uint64_t) last_in_code; /* by JIT code: the last sample that was counted in it */
    uint64_t sample_number;
};

/* Borrows all four, and must not move. */
void perf_stacks_init(struct perf_stacks *stacks, struct timeline *timeline, struct names *names,
                      struct perf_tasks *tasks, struct perf_jit *jit);
void perf_stacks_finish(struct perf_stacks *stacks);

/* Adds the sample's stack on top of `root`, which may be 0. `is_time` if it is a sample of CPU
 * time, which JIT code counts. */
stack_id perf_stacks_add(struct perf_stacks *stacks, stack_id root,
                         const struct perf_event_attr *attr, const struct perf_record *record,
                         bool is_time);
