#include "util/vec.h"

#include "util/alloc.h"

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = MAX(needed, *capacity + *capacity / 2 + 4);
    return xreallocarray(items, *capacity, item_size);
}
