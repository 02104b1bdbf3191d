/* Unwind rules from the tables that came with JIT code. Not thread-safe. */
#pragma once

#include "symbols/unwind/unwind_cache.h"
#include "timeline/jit.h"

struct unwind_jit {
    struct unwind_source source;
    struct jit *jit;
    VEC(struct elf_file *) tables; /* each in a file of its own, as libdw wants it; or NULL */
    struct unwind_cache cache;
};

/* Borrows `jit`. The times that it is asked about must be on the clock of the code's. */
void unwind_jit_init(struct unwind_jit *unwind, struct jit *jit);
void unwind_jit_finish(struct unwind_jit *unwind);
