/* The hash map: from a pair of integers to a non-zero 32-bit value, usually an id or an index plus
 * one. A zeroed map is empty. Not thread-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* Returns 0 if the key is absent. */
uint32_t map_get(const struct map *map, uint64_t key, uint32_t subkey);
/* Has the memory on its way, so that several lookups wait for it together. */
void map_prefetch(const struct map *map, uint64_t key, uint32_t subkey);
/* Adds or replaces. Storing 0 makes the key read as absent. */
void map_put(struct map *map, uint64_t key, uint32_t subkey, uint32_t value);
void map_finish(struct map *map);
