/* The string table. Equal strings get equal ids, which count up from 1; 0 is the empty string.
 * A zeroed table is empty. The text of an id stays where it is until strtab_finish(). Not
 * thread-safe. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#include "util/map.h"
#include "util/vec.h"

typedef uint32_t string_id;

struct strtab {
    VEC(char *) strings;
    size_t borrowed_count;
    struct map ids;
};

string_id strtab_add(struct strtab *table, const char *text);
/* Reads at most `size` bytes, and stops early at a NUL. */
string_id strtab_add_sized(struct strtab *table, const char *text, size_t size);
string_id strtab_printf(struct strtab *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
string_id strtab_vprintf(struct strtab *table, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));
/* Makes `copy` a table with the same ids. It borrows their texts, and so must not outlast `table`.
 */
void strtab_copy(struct strtab *copy, const struct strtab *table);

static inline const char *strtab_get(const struct strtab *table, string_id id)
{
    return id ? table->strings.items[id - 1] : "";
}

void strtab_finish(struct strtab *table);
