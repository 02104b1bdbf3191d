/* The function symbols of ELF files. */
#pragma once

#include "symbols/base/symbol_table.h"
#include "symbols/elf/elf_file.h"

/* Adds those of .symtab and .dynsym, whose names last as long as the file. Accepts NULL. */
void elf_symbols_add(symbol_table *table, const struct elf_file *file);

/* Unpacks MiniDebugInfo, the small symbol file that Fedora and others embed. Or returns NULL. */
struct elf_file *elf_symbols_open_embedded(const struct elf_file *file);
