/* Walks a copy of a thread's stack, by the rules of its sources, and by the frame pointer through
 * code that has none. Not thread-safe. */
#pragma once

#include "symbols/unwind/unwind_rule.h"

#define UNWIND_MAX_FRAMES 1024

struct unwinder {
    VEC(struct unwind_source *) sources; /* asked in this order; borrowed */
};

struct unwind_input {
    const struct unwind_arch *arch;
    struct unwind_registers registers;
    struct unwind_memory memory;
    const struct address_space *space;
    int32_t pid;
    int64_t time_ns;

    /* Optional. Where the frames go on in another stack, this copies that one, from `sp` up. */
    struct unwind_memory (*read_stack)(void *user, uint64_t sp);
    void *user;
};

struct unwound {
    /* Innermost first. Each lies within its instruction: a caller's is its return address less 1.
     */
    uint64_t addresses[UNWIND_MAX_FRAMES];
    size_t count;
    bool complete;         /* it reached the thread's entry */
    bool past_copy;        /* it would have gone on with more of the stack */
    bool lacked_rules;     /* it met code that no source knows */
    bool lacked_elf_rules; /* in an ELF file, which may have another table */
};

void unwinder_finish(struct unwinder *unwinder);
void unwind(const struct unwinder *unwinder, const struct unwind_input *input,
            struct unwound *result);
