#include "util/map.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

/* Linear probing. An entry stays in use when its value is cleared, so probes need no tombstones. */
struct map_entry {
    uint64_t key;
    uint32_t subkey;
    uint32_t value_plus_one;
};

static size_t first_index(const struct map *map, uint64_t key, uint32_t subkey)
{
    uint64_t hash = (key + subkey * 0xc2b2ae3d27d4eb4full) * 0x9e3779b97f4a7c15ull;

    hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15ull;
    return (size_t)(hash >> 32) & (map->capacity - 1);
}

static inline struct map_entry *probe(const struct map *map, uint64_t key, uint32_t subkey)
{
    for (size_t i = first_index(map, key, subkey);; i = (i + 1) & (map->capacity - 1)) {
        struct map_entry *entry = &map->entries[i];
        if (!entry->value_plus_one || (entry->key == key && entry->subkey == subkey))
            return entry;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;

    map->capacity = MAX(old.capacity * 2, 16);
    /* A probe would read calloc()'s fresh pages before writing them, and fault on each twice. */
    map->entries = xreallocarray(NULL, map->capacity, sizeof(*map->entries));
    memset(map->entries, 0, map->capacity * sizeof(*map->entries));
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].value_plus_one)
            *probe(map, old.entries[i].key, old.entries[i].subkey) = old.entries[i];
    }
    free(old.entries);
}

uint32_t map_get(const struct map *map, uint64_t key, uint32_t subkey)
{
    uint32_t stored = map->count ? probe(map, key, subkey)->value_plus_one : 0;

    return stored ? stored - 1 : 0;
}

void map_prefetch(const struct map *map, uint64_t key, uint32_t subkey)
{
    if (map->count)
        __builtin_prefetch(&map->entries[first_index(map, key, subkey)]);
}

void map_put(struct map *map, uint64_t key, uint32_t subkey, uint32_t value)
{
    if (map->count >= map->capacity / 4 * 3)
        grow(map);

    struct map_entry *entry = probe(map, key, subkey);
    map->count += !entry->value_plus_one;
    *entry = (struct map_entry){key, subkey, value + 1};
}

void map_finish(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
