/* Unwind rules from the jitdumps that the recorded processes are still writing. One thread at a
 * time may call. */
#pragma once

#include "jit/unwind_jit.h"
#include "record/jit/jit_files.h"

struct jit_rules {
    struct unwind_source source;
    const struct jit_files *files;
    struct jit jit;
    struct unwind_jit unwind;
    VEC(struct followed_dump) dumps; /* one for each of the files' */
    struct map itt_users;            /* the pids that have loaded the collector */
    bool has_ended;
    bool missed_code; /* find() sets it when it meets code that a dump may describe later */
};

/* Borrows `files`. */
void jit_rules_init(struct jit_rules *rules, const struct jit_files *files);
void jit_rules_finish(struct jit_rules *rules);

/* Takes any record, in order of time. */
void jit_rules_apply(struct jit_rules *rules, const struct perf_record *record);

/* Whether the process has a dump that it writes late, or may tell ITT of modules, so that more
 * rules may come at the end. */
bool jit_rules_may_come(const struct jit_rules *rules, int32_t pid);
/* Reads the rest of each dump, and the modules that the ITT collector saw. */
void jit_rules_end(struct jit_rules *rules);

/* Whether any process has a jitdump or the ITT collector. Other JIT code never gets tables. */
bool jit_rules_have_source(const struct jit_rules *rules);
