/* Tells from x86 machine code whether an instruction is part of a spin: a short loop that can only
 * end when another thread changes memory. One thread at a time may call. */
#pragma once

#include "symbols/modules/module.h"

/* `at` is where an instruction starts in `code`, and `machine` is as in an ELF header. */
bool spin_is_in_code(uint16_t machine, struct cursor code, size_t at);
/* The same at an offset in an ELF or Windows module. */
bool spin_is_in_module(struct modules *modules, struct module *module, uint64_t offset);
