#include "symbols/base/symbol_table.h"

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
    vec_sort_by(table, address_of);
}

/* Most functions have two names or more, and few are ever asked for. So the best of them is found,
 * and copied to the end, only then. */
const struct symbol *symbol_table_before(symbol_table *table, uint64_t address)
{
    size_t later;

    vec_partition(later, table, symbol, symbol->address <= address);
    if (!later)
        return NULL;

    struct symbol *last = &table->items[later - 1];
    for (size_t i = later - 1;
         !last->is_best && i-- > 0 && table->items[i].address == last->address;) {
        if (compare_symbols(&table->items[i], last) <= 0)
            *last = table->items[i];
    }
    last->is_best = true;
    return last;
}
