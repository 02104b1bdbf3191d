/* What each process's JIT did: its code, how often that was compiled, and how soon it took over. */
#pragma once

#include "timeline/timeline.h"

struct jit_entry {
    const struct jit_code *code;
    jit_code_id id;
    /* This load is compile `compile` of `compile_count` of its function, in any tier. Both are 0
     * for code that no compiler made, or that is only a piece of a function. */
    uint32_t compile, compile_count;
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

/* One for each process that has JIT code, by pid. They borrow from the timeline. */
jit_summary_list jit_summarise(const struct timeline *timeline);
void jit_summaries_finish(jit_summary_list *summaries);

enum jit_order {
    JIT_BY_SAMPLES,
    JIT_BY_TIME,
    JIT_BY_SIZE,
    JIT_BY_COMPILES,
};

void jit_summary_sort(struct jit_summary *summary, enum jit_order order);

/* Compiled, and in no stack. That says nothing of a process that was not sampled. */
static inline bool jit_code_is_unseen(const struct jit_code *code)
{
    return !code->facts.is_support && !code->first_seen_ns && !code->is_uncertain;
}

/* Whether the code's name contains `pattern`, or matches it as a shell pattern. */
bool jit_code_matches(const struct jit *jit, const struct jit_code *code, const char *pattern);
