/* The names that a PE file holds itself: COFF symbols, exports and DWARF. */
#pragma once

#include "symbols/base/symbol_table.h"
#include "symbols/elf/elf_file.h"
#include "symbols/pe/pe_file.h"
#include "util/strtab.h"

/* Adds its functions, none of which has a size. Exports are SYMBOL_WEAK. The names are kept in
 * `names`. Accepts NULL. */
void pe_symbols_add(symbol_table *table, struct strtab *names, const struct pe_file *file);

/* The address of an export, or 0. */
uint32_t pe_symbols_find_export(const struct pe_file *file, const char *name);

/* libdw reads only ELF, so this makes a file of the DWARF sections. Its addresses include the
 * image's base. NULL if there are none. */
struct elf_file *pe_symbols_dwarf(const struct pe_file *file);
