/* Functions, inlined functions, files and lines from a PDB, which llvm-symbolizer reads. Not
 * thread-safe. */
#pragma once

#include "formats/build_id.h"
#include "symbols/elf/dwarf_names.h"

/* That of the module which it describes. Unknown for anything but a PDB. */
struct build_id pdb_build_id(const char *path);

/* Needs nothing of the module itself. Prints why it failed. */
struct pdb *pdb_create(const char *path);
void pdb_destroy(struct pdb *pdb);

/* Appends the function at `address` and then those inlined there, or nothing if it is unknown. The
 * strings last as long as `pdb`. */
void pdb_find(struct pdb *pdb, uint64_t address, dwarf_frames *frames);
