#include "util/vec.h"

#include <stdbool.h>
#include <string.h>

#include "util/alloc.h"

#define DIGIT_BITS 11
#define DIGIT_MASK ((1u << DIGIT_BITS) - 1)

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = MAX(needed, *capacity + *capacity / 2 + 4);
    return xreallocarray(items, *capacity, item_size);
}

static void sort_by_digit(char *to, const char *from, size_t count, size_t item_size,
                          uint64_t (*key)(const void *item), unsigned shift)
{
    size_t starts[DIGIT_MASK + 2] = {0};

    for (size_t i = 0; i < count; i++)
        starts[(key(from + i * item_size) >> shift & DIGIT_MASK) + 1]++;
    for (size_t digit = 0; digit < DIGIT_MASK; digit++)
        starts[digit + 1] += starts[digit];
    for (const char *item = from; item < from + count * item_size; item += item_size)
        memcpy(to + starts[key(item) >> shift & DIGIT_MASK]++ * item_size, item, item_size);
}

void sort_by_key(void *items, size_t count, size_t item_size, uint64_t (*key)(const void *item))
{
    char *from = items;
    uint64_t differing = 0, last = count ? key(items) : 0;
    bool is_sorted = true;

    for (size_t i = 1; i < count; i++) {
        uint64_t next = key(from + i * item_size);
        differing |= last ^ next;
        is_sorted &= last <= next;
        last = next;
    }
    if (is_sorted)
        return;

    char *spare = xreallocarray(NULL, count, item_size), *to = spare;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if (!(differing >> shift & DIGIT_MASK))
            continue;
        sort_by_digit(to, from, count, item_size, key, shift);
        char *done = to;
        to = from;
        from = done;
    }
    if (from != items)
        memcpy(items, from, count * item_size);
    free(spare);
}
