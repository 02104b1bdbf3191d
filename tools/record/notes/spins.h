/* Tells from x86 machine code whether an instruction is part of a spin: a short loop that can only
 * end when another thread changes memory. One thread at a time may call. */
#pragma once

#include "symbols/modules/module.h"

/* `offset` is where an instruction starts, in an ELF or Windows module. */
bool spin_is_in_module(struct modules *modules, struct module *module, uint64_t offset);
