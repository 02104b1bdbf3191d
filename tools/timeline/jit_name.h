/* What the name of a piece of JIT code tells, by the habits of each runtime. */
#pragma once

#include <stdbool.h>

#include "util/strtab.h"

struct jit_name_facts {
    string_id function; /* the name without the tier: the same for each compile of one function */
    string_id tier;     /* in the runtime's own words; 0 if the name does not tell */
    string_id file;     /* of the function */
    uint32_t line;
    bool is_support;  /* an interpreter, a stub or a trampoline: not what a compiler made */
    bool is_fragment; /* one of many pieces that a function is compiled in */
};

struct jit_name_facts jit_name_facts(struct strtab *strings, const char *name);

/* Some runtimes name their stubs anyhow. If `name` gives one of those away, this returns the shell
 * pattern that its methods match, and otherwise NULL. */
const char *jit_name_method_pattern(const char *name);
