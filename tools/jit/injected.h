/* Reads back one of the ELF files that `perf inject -j` makes of a dump's loads. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "timeline/jit.h"

/* `load` says who loaded it, when and where. Returns 0 if the file has no code. */
jit_code_id injected_add(struct jit *jit, const struct elf_file *file, struct jit_load load);
