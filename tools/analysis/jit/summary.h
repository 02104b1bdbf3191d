/* What each process's JIT did: its code, how often that was compiled, and how soon it took over. */
#pragma once

#include "report/jit.h"
#include "timeline/timeline.h"

/* One for each process that has JIT code, by pid. They borrow from the timeline. */
jit_summary_list jit_summarise(const struct timeline *timeline);
enum jit_order {
    JIT_BY_SAMPLES,
    JIT_BY_TIME,
    JIT_BY_SIZE,
    JIT_BY_COMPILES,
};

void jit_summary_sort(struct jit_summary *summary, enum jit_order order);

/* Gives a listing to each piece of code whose name contains `pattern` or matches it as a shell
 * pattern, up to `most` of them. Returns false if there is none. */
bool jit_summaries_list(jit_summary_list *summaries, struct jit *jit, const char *pattern,
                        size_t most);
