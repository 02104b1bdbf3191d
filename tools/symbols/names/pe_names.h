/* The names of one Windows module, from whichever has them: its PDB, its debug file, or itself. Not
 * thread-safe. */
#pragma once

#include "symbols/elf/dwarf_names.h"
#include "symbols/modules/module.h"

/* Borrows both. */
struct pe_names *pe_names_create(struct modules *modules, struct module *module);
void pe_names_destroy(struct pe_names *names);

/* Appends the function at `address` and then those inlined there, or nothing if it is unknown. Sets
 * `function_start` if that is known. The strings last as long as `names`. */
void pe_names_find(struct pe_names *names, uint64_t address, uint64_t *function_start,
                   dwarf_frames *frames);
