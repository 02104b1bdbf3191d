/* The layer's growable memory. Unlike the tools' it survives a failed allocation. A zeroed one is
 * empty, and setting `size` to 0 empties it while keeping its memory. Not thread-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct array {
    void *bytes;
    size_t size, capacity;
};

#define array_count(array, type) ((array)->size / sizeof(type))

/* Makes room for `extra` more bytes, which may move the rest. */
bool array_grow(struct array *array, size_t extra);

static inline bool array_reserve(struct array *array, size_t extra)
{
    return extra <= array->capacity - array->size || array_grow(array, extra);
}

/* Copies into what was reserved. */
void array_put(struct array *array, const void *bytes, size_t size);
void array_finish(struct array *array);
