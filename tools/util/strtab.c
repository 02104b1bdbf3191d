#include "util/strtab.h"

#include <stdarg.h>
#include <string.h>

#include "util/alloc.h"

string_id strtab_add_sized(struct strtab *table, const char *text, size_t size)
{
    size_t length = size ? strnlen(text, size) : 0;
    uint64_t hash = 0xcbf29ce484222325ull;
    uint32_t collision = 0;

    if (!length)
        return 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3ull;

    for (string_id id; (id = map_get(&table->ids, hash, collision)); collision++) {
        const char *known = strtab_get(table, id);
        if (!strncmp(known, text, length) && !known[length])
            return id;
    }

    char *copy = memcpy(xcalloc(length + 1, 1), text, length);
    vec_push(&table->strings, copy);
    map_put(&table->ids, hash, collision, (string_id)table->strings.count);
    return (string_id)table->strings.count;
}

string_id strtab_add(struct strtab *table, const char *text)
{
    return strtab_add_sized(table, text, strlen(text));
}

string_id strtab_vprintf(struct strtab *table, const char *format, va_list args)
{
    char *text = xvasprintf(format, args);
    string_id id = strtab_add(table, text);

    free(text);
    return id;
}

string_id strtab_printf(struct strtab *table, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    string_id id = strtab_vprintf(table, format, args);
    va_end(args);
    return id;
}

const char *strtab_get(const struct strtab *table, string_id id)
{
    return id ? table->strings.items[id - 1] : "";
}

void strtab_finish(struct strtab *table)
{
    vec_foreach (text, &table->strings)
        free(*text);
    vec_finish(&table->strings);
    map_finish(&table->ids);
}
