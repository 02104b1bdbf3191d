/* An ELF file that a runtime loaded from memory, as LLVM's JITs do. */
#pragma once

#include "timeline/jit.h"
#include "util/cursor.h"

/* Adds each function, with its lines and unwind table. `sections` holds sb_jit_section, and `load`
 * what all have in common. Returns false if the file is not ELF. */
bool itt_object_add(struct jit *jit, struct cursor file, struct cursor sections,
                    struct jit_load load);
