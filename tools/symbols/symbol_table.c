#include "symbols/symbol_table.h"

#include <string.h>

static int compare_symbols(const void *a, const void *b)
{
    const struct symbol *left = a, *right = b;

    if (left->address != right->address)
        return COMPARE(left->address, right->address);
    if (!left->size != !right->size)
        return left->size ? -1 : 1;
    if (left->binding != right->binding)
        return COMPARE(right->binding, left->binding);

    int by_underscores = COMPARE(strspn(left->name, "_"), strspn(right->name, "_"));
    int by_length = COMPARE(strlen(right->name), strlen(left->name));
    return by_underscores ? by_underscores
           : by_length    ? by_length
                          : strcmp(left->name, right->name);
}

void symbol_table_sort(symbol_table *table)
{
    size_t kept = 0;

    vec_sort(table, compare_symbols);
    for (size_t i = 0; i < table->count; i++) {
        if (!kept || table->items[kept - 1].address != table->items[i].address)
            table->items[kept++] = table->items[i];
    }
    table->count = kept;
}

const struct symbol *symbol_table_before(const symbol_table *table, uint64_t address)
{
    size_t later;

    vec_partition(later, table, symbol, symbol->address <= address);
    return later ? &table->items[later - 1] : NULL;
}
