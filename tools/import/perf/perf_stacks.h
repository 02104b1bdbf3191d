/* The stack of a sample in a perf.data: its call chain, or its copy of the stack, unwound. */
#pragma once

#include "import/base/stack_queue.h"
#include "import/perf/perf_jit.h"
#include "jit/unwind_jit.h"
#include "symbols/modules/perf_chain.h"
#include "symbols/unwind/perf_registers.h"
#include "symbols/unwind/unwind_elf.h"
#include "symbols/unwind/unwind_pe.h"

/* The code that was found at addresses since the mappings or the JIT code last changed. */
struct known_addresses {
    /* The user's, the kernel's and any others, by address and pid. A value is twice an index in
     * `found` plus 2, and 1 more if the code is replaced later. So most searches read no more. */
    struct map by_context[3];
    VEC(struct jit_found) found;
    code_number first_number; /* of those, which count up from it */
    uint64_t changes;
    int64_t from_ns; /* all of it had been loaded by then */
};

struct perf_stacks {
    struct perf_tasks *tasks;
    struct perf_jit *jit;
    struct jit *code;
    struct stack_queue *queue;
    enum perf_cpu_family family; /* the reader sets it */

    struct unwind_elf eh_frame, debug_frame;
    struct unwind_jit jit_tables;
    struct unwind_pe pdata;
    struct unwinder unwinder;
    struct unwound unwound;
    chain_list entries;           /* of the sample at hand, innermost first */
    VEC(struct stack_step) steps; /* the same, outermost first */
    pid_t steps_pid;

    struct known_addresses known;
    VEC(uint64_t) last_in_code; /* by JIT code: the last sample that was counted in it */
    uint64_t sample_number;
};

/* Borrows all four, and must not move. The tasks' modules must not be the names'. Until it is
 * finished, what stack_queue.h says of the names and the timeline holds. */
void perf_stacks_init(struct perf_stacks *stacks, struct timeline *timeline, struct names *names,
                      struct perf_tasks *tasks, struct perf_jit *jit);
void perf_stacks_finish(struct perf_stacks *stacks);

/* Adds the sample to the timeline, with the record's stack. `event` names the stack's root, or is
 * NULL. */
void perf_stacks_add(struct perf_stacks *stacks, struct sample sample, enum sample_use use,
                     const char *event, const struct perf_event_attr *attr,
                     const struct perf_record *record);
