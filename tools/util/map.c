#include "util/map.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static void grow(struct map *map)
{
    struct map old = *map;

    map->capacity = MAX(2 * old.capacity, 16);
    /* A page of calloc()'s would fault twice: at the probe, and again at the store. */
    map->entries = memset(xreallocarray(NULL, map->capacity, sizeof(*map->entries)), 0,
                          map->capacity * sizeof(*map->entries));
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].value_plus_one)
            *map_probe(map, old.entries[i].key, old.entries[i].subkey) = old.entries[i];
    }
    free(old.entries);
}

void map_put(struct map *map, uint64_t key, uint32_t subkey, uint32_t value)
{
    if (map->count >= map->capacity / 4 * 3)
        grow(map);

    struct map_entry *entry = map_probe(map, key, subkey);
    map->count += !entry->value_plus_one;
    *entry = (struct map_entry){key, subkey, value + 1};
}

struct map map_copy(const struct map *map)
{
    struct map copy = *map;

    if (map->capacity)
        copy.entries = memcpy(xcalloc(map->capacity, sizeof(*map->entries)), map->entries,
                              map->capacity * sizeof(*map->entries));
    return copy;
}

void map_finish(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
