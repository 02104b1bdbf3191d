/* Makes an ELF file in memory of nothing but DWARF sections, for libdw. */
#pragma once

#include "symbols/elf/elf_file.h"

/* A zeroed one is empty. */
struct dwarf_image {
    VEC(uint8_t) bytes;
    VEC(char) names;
    VEC(Elf64_Shdr) sections;
};

/* Whether qprof reads such a section. Those of variables are the largest, and it does not. */
bool dwarf_image_wants(const char *name);
/* Returns where to put the section's bytes, until the next call. */
void *dwarf_image_add(struct dwarf_image *image, const char *name, size_t size);
/* Frees the rest. `machine` is as in an ELF header. */
struct elf_file *dwarf_image_finish(struct dwarf_image *image, uint16_t machine);

/* libdw would inflate every section of a distribution's debug file, and at a third of the speed.
 * NULL if `file` is not compressed in the usual way, or is damaged. */
struct elf_file *dwarf_image_inflate(const struct elf_file *file);
