/* The hash map: from a pair of integers to a non-zero 32-bit value, usually an id or an index plus
 * one. A zeroed map is empty. Not thread-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Linear probing. An entry stays in use when its value is cleared, so probes need no tombstones. */
struct map_entry {
    uint64_t key;
    uint32_t subkey;
    uint32_t value_plus_one;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

static inline size_t map_first_index(const struct map *map, uint64_t key, uint32_t subkey)
{
    uint64_t hash = (key + subkey * 0xc2b2ae3d27d4eb4full) * 0x9e3779b97f4a7c15ull;

    hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15ull;
    return (size_t)(hash >> 32) & (map->capacity - 1);
}

static inline struct map_entry *map_probe(const struct map *map, uint64_t key, uint32_t subkey)
{
    for (size_t i = map_first_index(map, key, subkey);; i = (i + 1) & (map->capacity - 1)) {
        struct map_entry *entry = &map->entries[i];
        if (!entry->value_plus_one || (entry->key == key && entry->subkey == subkey))
            return entry;
    }
}

/* Returns 0 if the key is absent. */
static inline uint32_t map_get(const struct map *map, uint64_t key, uint32_t subkey)
{
    uint32_t stored = map->count ? map_probe(map, key, subkey)->value_plus_one : 0;

    return stored ? stored - 1 : 0;
}

/* Adds or replaces. Storing 0 makes the key read as absent. */
void map_put(struct map *map, uint64_t key, uint32_t subkey, uint32_t value);
struct map map_copy(const struct map *map);
void map_finish(struct map *map);
