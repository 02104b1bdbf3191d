#include "util/strtab.h"

#include <stdarg.h>
#include <string.h>

#include "util/alloc.h"

#define HASH_FACTOR 0x9e3779b97f4a7c15ull

static uint64_t hash_text(const char *text, size_t length)
{
    uint64_t hash = length, word = 0;

    for (; length >= sizeof(word); length -= sizeof(word), text += sizeof(word)) {
        memcpy(&word, text, sizeof(word));
        hash = (hash ^ word) * HASH_FACTOR;
        hash ^= hash >> 32;
    }
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * HASH_FACTOR;
    return hash;
}

string_id strtab_add_sized(struct strtab *table, const char *text, size_t size)
{
    size_t length = size ? strnlen(text, size) : 0;
    uint64_t hash = hash_text(text, length);
    uint32_t collision = 0;

    if (!length)
        return 0;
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

void strtab_copy(struct strtab *copy, const struct strtab *table)
{
    *copy = (struct strtab){.borrowed_count = table->strings.count, .ids = map_copy(&table->ids)};
    vec_append(&copy->strings, table->strings.items, table->strings.count);
}

void strtab_finish(struct strtab *table)
{
    for (size_t i = table->borrowed_count; i < table->strings.count; i++)
        free(table->strings.items[i]);
    table->borrowed_count = 0;
    vec_finish(&table->strings);
    map_finish(&table->ids);
}
