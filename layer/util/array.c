#include "util/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

bool array_grow(struct array *array, size_t extra)
{
    if (extra > SIZE_MAX / 4 - array->size)
        return false;

    size_t capacity = (array->size + extra) * 2;
    void *bytes = realloc(array->bytes, capacity);
    if (!bytes)
        return false;
    array->bytes = bytes;
    array->capacity = capacity;
    return true;
}

void array_put(struct array *array, const void *bytes, size_t size)
{
    if (size)
        memcpy((char *)array->bytes + array->size, bytes, size);
    array->size += size;
}

void array_finish(struct array *array)
{
    free(array->bytes);
    *array = (struct array){0};
}
