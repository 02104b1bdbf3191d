/* Unwind rules from the call frame information of ELF files. libdw decodes each once, and it is
 * then cached by its address in the module. Not thread-safe. */
#pragma once

#include "symbols/unwind/unwind_cache.h"

enum unwind_elf_table {
    UNWIND_EH_FRAME,
    UNWIND_DEBUG_FRAME, /* slow to open: it may be compressed, or in a file to be searched for */
};

struct unwind_elf {
    struct unwind_source source;
    enum unwind_elf_table table;
    struct modules *modules;
    struct unwind_cache cache;
};

/* Borrows `modules`. */
void unwind_elf_init(struct unwind_elf *elf, struct modules *modules, enum unwind_elf_table table);
void unwind_elf_finish(struct unwind_elf *elf);

/* Decodes one rule, to be freed, whose expressions last as long as `table`. Or returns NULL. */
struct unwind_rule *unwind_rule_from_table(Dwarf_CFI *table, uint64_t address,
                                           const struct unwind_arch *arch);
