/* Functions of a library that the game has loaded. The layer loads none itself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct library_symbol {
    const char *name;
    size_t offset; /* of its pointer in the table */
};

/* Fills `table`, and keeps the library loaded for good. Returns false if the library is not loaded
 * or lacks one of `symbols`, which end with a NULL name. */
bool library_bind(const char *soname, const struct library_symbol *symbols, void *table);
