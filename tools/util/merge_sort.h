/* A stable sort for items that are each near their place already, as events in time are. It is
 * inline so that the comparison is too. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "util/alloc.h"
#include "util/vec.h"

#define MERGE_INLINE static inline __attribute__((always_inline))

typedef bool is_before_function(const void *item, const void *other, const void *context);

/* Merges the sorted `left` items with the `right` that follow them, from the back. Only those that
 * lie among the others move. */
MERGE_INLINE void merge_runs(char *items, size_t left, size_t right, size_t size, char *spare,
                             is_before_function *is_before, const void *context)
{
    char *middle = items + left * size;
    size_t moving;

    if (!is_before(middle, middle - size, context))
        return;
    SEARCH_FIRST(moving, right, !is_before(middle + moving * size, middle - size, context));
    for (size_t i = 0; i < moving; i++)
        memcpy(spare + i * size, middle + i * size, size);
    for (char *out = middle + moving * size; moving;) {
        out -= size;
        if (left && is_before(spare + (moving - 1) * size, items + (left - 1) * size, context))
            memcpy(out, items + --left * size, size);
        else
            memcpy(out, spare + --moving * size, size);
    }
}

MERGE_INLINE void merge_sort(void *items, size_t count, size_t size, is_before_function *is_before,
                             const void *context)
{
    size_t sorted = 1;

    while (sorted < count &&
           !is_before((char *)items + sorted * size, (char *)items + (sorted - 1) * size, context))
        sorted++;
    if (sorted >= count)
        return;

    char *spare = xreallocarray(NULL, count / 2, size);
    /* Two runs are merged as soon as both are there, while they are still in the cache. */
    for (size_t end = 2; end <= count + 1; end += 2) {
        for (size_t run = 1; run < count && (end >= count || !(end & (2 * run - 1))); run *= 2) {
            size_t first = (end - 1) & ~(2 * run - 1);
            if (first + run < count)
                merge_runs((char *)items + first * size, run, MIN(run, count - first - run), size,
                           spare, is_before, context);
        }
    }
    free(spare);
}

#define vec_merge_sort(vec, is_before, context)                                                    \
    merge_sort((vec)->items, (vec)->count, sizeof(*(vec)->items), is_before, context)
