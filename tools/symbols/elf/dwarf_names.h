/* Functions, inlined functions, files and lines from DWARF. Not thread-safe. */
#pragma once

#include <elfutils/libdw.h>

#include "util/vec.h"

/* The strings belong to the Dwarf, and any may be NULL. */
struct dwarf_frame {
    const char *function;  /* mangled, where the language mangles */
    const char *directory; /* of the compiler, which `file` may be relative to */
    const char *file;
    uint32_t line;
};

typedef VEC(struct dwarf_frame) dwarf_frames;

/* Borrows `dwarf`. */
struct dwarf_names *dwarf_names_create(Dwarf *dwarf);
void dwarf_names_destroy(struct dwarf_names *names);

/* Appends the function at `address` and then those inlined there, or nothing if it is unknown. */
void dwarf_names_find(struct dwarf_names *names, uint64_t address, dwarf_frames *frames);
