/* What each process's JIT did: its code, how often that was compiled, and how soon it took over. It
 * borrows from the timeline. */
#pragma once

#include "timeline/jit.h"

struct jit_instruction {
    uint32_t offset, size;
    char *text;
    uint64_t samples;       /* at the instruction itself */
    uint64_t inner_samples; /* in what it called, or in the kernel because of it */
};

/* A piece of code as instructions, each with its samples. */
struct jit_listing {
    VEC(struct jit_instruction) instructions;
    /* Why nothing could be decoded, or NULL. There is then an entry for each address with samples.
     */
    const char *problem;
};

struct jit_entry {
    const struct jit_code *code;
    jit_code_id id;
    /* This load is compile `compile` of `compile_count` of its function, in any tier. Both are 0
     * for code that no compiler made, or that is only a piece of a function. */
    uint32_t compile, compile_count;
    struct jit_listing *listing; /* NULL unless it was asked for */
};

/* Samples go by their innermost frame. */
struct jit_usage {
    uint64_t samples;
    uint64_t compiled; /* in what the JIT compiled */
    uint64_t support;  /* in its interpreter and stubs */
    uint64_t loads;    /* of compiled code */
};

struct jit_summary {
    int32_t pid;
    const char *name;
    VEC(struct jit_entry) entries; /* in order of loading, as far as that is known */
    struct jit_usage total;

    int64_t start_ns, step_ns; /* `start_ns` is that of the first sample or load */
    VEC(struct jit_usage) steps;
};

typedef VEC(struct jit_summary) jit_summary_list;

void jit_summaries_finish(jit_summary_list *summaries);

/* Compiled, and in no stack. That says nothing of a process that was not sampled. */
static inline bool jit_code_is_unseen(const struct jit_code *code)
{
    return !code->facts.is_support && !code->first_seen_ns && !code->is_uncertain;
}
