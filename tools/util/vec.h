/* The growable array. A zeroed one is empty. Growing moves the items, so keep indices, not
 * pointers. The macros evaluate `vec` more than once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `extra` more items. */
#define vec_reserve(vec, extra)                                                                    \
    ((void)((!(vec)->items || (vec)->capacity - (vec)->count < (extra)) &&                         \
            ((vec)->items = vec_grow((vec)->items, &(vec)->capacity, (vec)->count + (extra),       \
                                     sizeof(*(vec)->items)))))

/* Variadic so that the item can be a compound literal. */
#define vec_push(vec, ...)                                                                         \
    (vec_reserve(vec, 1), (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

#define vec_append(vec, source, source_count)                                                      \
    ((source_count)                                                                                \
         ? (vec_reserve(vec, source_count),                                                        \
            memcpy((vec)->items + (vec)->count, source, (source_count) * sizeof(*(vec)->items)),   \
            (void)((vec)->count += (source_count)))                                                \
         : (void)0)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_foreach(item, vec)                                                                     \
    for (__typeof__(*(vec)->items) *(item) = (vec)->items;                                         \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_sort(vec, compare)                                                                     \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

/* A stable sort in linear time, by the number that `key` gives for a pointer to an item. It takes
 * memory for a second copy. */
#define vec_sort_by(vec, key) sort_by_key((vec)->items, (vec)->count, sizeof(*(vec)->items), key)

/* SEARCH_FIRST() for the first item of which `is_before`, an expression of the pointer `item`, is
 * false. */
#define vec_partition(index, vec, item, is_before)                                                 \
    SEARCH_FIRST(index, (vec)->count, __extension__({                                              \
                     const __typeof__(*(vec)->items) *(item) = &(vec)->items[index];               \
                     !(is_before);                                                                 \
                 }))

#define vec_finish(vec)                                                                            \
    (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* The result of a comparison function, for two numbers. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Binary search. Sets `index` to the first in [0, count) at which `condition`, an expression of
 * `index`, holds, or to `count`. It must hold from there on. */
#define SEARCH_FIRST(index, count, condition)                                                      \
    do {                                                                                           \
        size_t search_low = 0;                                                                     \
        for (size_t search_high = (count); search_low < search_high;) {                            \
            (index) = search_low + (search_high - search_low) / 2;                                 \
            if (condition)                                                                         \
                search_high = (index);                                                             \
            else                                                                                   \
                search_low = (index) + 1;                                                          \
        }                                                                                          \
        (index) = search_low;                                                                      \
    } while (0)

/* SEARCH_FIRST() outwards from `near`, a variable that it then sets to the result. Any value will
 * do, and the time grows with the logarithm of its distance from the result. */
#define SEARCH_FIRST_NEAR(index, count, near, condition)                                           \
    do {                                                                                           \
        size_t search_low = 0, search_high = (count);                                              \
        size_t search_at = (near) - ((near) == search_high);                                       \
        for (size_t search_step = 1; search_low < search_high; search_step *= 2) {                 \
            bool search_is_near = search_at - search_low < search_high - search_low;               \
            (index) = search_is_near ? search_at : search_low + (search_high - search_low) / 2;    \
            if (condition)                                                                         \
                search_high = (index), search_at = (index)-search_step;                            \
            else                                                                                   \
                search_low = (index) + 1, search_at = (index) + search_step;                       \
        }                                                                                          \
        (index) = (near) = search_low;                                                             \
    } while (0)

/* vec_partition() for a large array of several keys, such as threads, in which each search for a
 * key mostly lands near the last one. */
#define vec_partition_keyed(index, vec, key, item, is_before)                                      \
    do {                                                                                           \
        static _Thread_local size_t search_last[SEARCH_KEYS];                                      \
        SEARCH_FIRST_NEAR(index, (vec)->count, search_last[(key) % SEARCH_KEYS], __extension__({   \
                              const __typeof__(*(vec)->items) *(item) = &(vec)->items[index];      \
                              !(is_before);                                                        \
                          }));                                                                     \
    } while (0)
#define SEARCH_KEYS 256

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));
void sort_by_key(void *items, size_t count, size_t item_size, uint64_t (*key)(const void *item));
