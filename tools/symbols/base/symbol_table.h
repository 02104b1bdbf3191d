/* Functions by address, from ELF symbol tables or from the kernel's list. It borrows the names. A
 * zeroed table is empty: add symbols, sort once, then search. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/vec.h"

/* In rising order of preference among names for one address. */
enum symbol_binding {
    SYMBOL_OBSOLETE, /* a version that only old programs get, such as cfree@GLIBC_2.2.5 */
    SYMBOL_WEAK,
    SYMBOL_LOCAL,
    SYMBOL_GLOBAL,
};

struct symbol {
    uint64_t address;
    uint64_t size; /* 0 if it is not known */
    const char *name;
    enum symbol_binding binding;
    bool is_best; /* for symbol_table_before() */
};

typedef VEC(struct symbol) symbol_table;

void symbol_table_sort(symbol_table *table);
/* The last symbol that starts at or before `address`, which may end before it. Or NULL. Of several
 * names for one address, it has the one that perf would show. */
const struct symbol *symbol_table_before(symbol_table *table, uint64_t address);
