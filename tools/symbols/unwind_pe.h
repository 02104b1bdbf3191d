/* Unwind rules for Windows modules, cached by their place in the module. Not thread-safe. */
#pragma once

#include "symbols/unwind_rule.h"

struct unwind_pe {
    struct unwind_source source;
    struct modules *modules;
    VEC(struct unwind_rule *) rules; /* NULL for a place that has none */
    struct map rule_ids;
};

/* Borrows `modules`. */
void unwind_pe_init(struct unwind_pe *pe, struct modules *modules);
void unwind_pe_finish(struct unwind_pe *pe);
