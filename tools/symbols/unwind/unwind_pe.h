/* Unwind rules for Windows modules, cached by their address in the module. Not thread-safe. */
#pragma once

#include "symbols/unwind/unwind_cache.h"

struct unwind_pe {
    struct unwind_source source;
    struct modules *modules;
    struct unwind_cache cache;
};

/* Borrows `modules`. */
void unwind_pe_init(struct unwind_pe *pe, struct modules *modules);
void unwind_pe_finish(struct unwind_pe *pe);
