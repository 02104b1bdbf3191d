/* Tells from x86 machine code whether an instruction is part of a spin: a short loop that can only
 * end when another thread changes memory. One thread at a time may call. */
#pragma once

#include "symbols/modules/module.h"

/* A zeroed one is ready. */
struct spin_finder {
    size_t decoders[2]; /* capstone's, which build large tables, for 32 and 64 bits; or 0 */
};

void spin_finder_finish(struct spin_finder *finder);

/* `offset` is where an instruction starts, in an ELF or Windows module. */
bool spin_is_in_module(struct spin_finder *finder, struct modules *modules, struct module *module,
                       uint64_t offset);
