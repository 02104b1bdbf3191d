#include "symbols/symbol_table.h"

#include <string.h>

static uint64_t address_of(const void *symbol)
{
    return ((const struct symbol *)symbol)->address;
}

/* Of two for one address, the better comes first. */
static int compare_symbols(const struct symbol *left, const struct symbol *right)
{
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

    vec_sort_by(table, address_of);
    vec_foreach (symbol, table) {
        if (!kept || table->items[kept - 1].address != symbol->address)
            table->items[kept++] = *symbol;
        else if (compare_symbols(symbol, &table->items[kept - 1]) < 0)
            table->items[kept - 1] = *symbol;
    }
    table->count = kept;
}

const struct symbol *symbol_table_before(const symbol_table *table, uint64_t address)
{
    size_t later;

    vec_partition(later, table, symbol, symbol->address <= address);
    return later ? &table->items[later - 1] : NULL;
}
