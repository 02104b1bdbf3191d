#include "util/handle_map.h"

#include <stdlib.h>

struct handle_entry {
    _Atomic uint64_t handle; /* 0 while free */
    _Atomic uint64_t value;
    struct handle_entry *next;
};

static struct handle_entry *_Atomic *bucket_of(struct handle_map *map, uint64_t handle)
{
    return &map->buckets[handle * 0x9e3779b97f4a7c15ull >> (64 - HANDLE_MAP_BUCKET_BITS)];
}

static struct handle_entry *find_entry(struct handle_map *map, uint64_t handle)
{
    struct handle_entry *entry = handle ? atomic_load(bucket_of(map, handle)) : NULL;

    while (entry && atomic_load(&entry->handle) != handle)
        entry = entry->next;
    return entry;
}

static struct handle_entry *claim_entry(struct handle_map *map, uint64_t handle)
{
    struct handle_entry *_Atomic *bucket = bucket_of(map, handle);
    struct handle_entry *entry;

    for (entry = atomic_load(bucket); entry; entry = entry->next) {
        uint64_t unused = 0;
        if (atomic_compare_exchange_strong(&entry->handle, &unused, handle))
            return entry;
    }

    entry = calloc(1, sizeof(*entry));
    if (!entry)
        return NULL;
    atomic_init(&entry->handle, handle);
    while (!atomic_compare_exchange_weak(bucket, &entry->next, entry))
        continue;
    return entry;
}

void handle_map_finish(struct handle_map *map)
{
    for (size_t i = 0; i < 1 << HANDLE_MAP_BUCKET_BITS; i++) {
        for (struct handle_entry *entry = atomic_exchange(&map->buckets[i], NULL), *next; entry;
             entry = next) {
            next = entry->next;
            free(entry);
        }
    }
}

bool handle_map_set(struct handle_map *map, uint64_t handle, uint64_t value)
{
    struct handle_entry *entry = find_entry(map, handle);

    if (!entry)
        entry = claim_entry(map, handle);
    if (entry)
        atomic_store(&entry->value, value);
    return entry;
}

void handle_map_remove(struct handle_map *map, uint64_t handle)
{
    struct handle_entry *entry = find_entry(map, handle);

    if (entry) {
        atomic_store(&entry->value, 0);
        atomic_store(&entry->handle, 0);
    }
}

_Atomic uint64_t *handle_map_find(struct handle_map *map, uint64_t handle)
{
    struct handle_entry *entry = find_entry(map, handle);

    return entry ? &entry->value : NULL;
}

void *handle_map_get(struct handle_map *map, uint64_t handle)
{
    struct handle_entry *entry = find_entry(map, handle);

    return entry ? (void *)(uintptr_t)atomic_load(&entry->value) : NULL;
}

void handle_map_visit(struct handle_map *map, void (*visit)(void *value, void *context),
                      void *context)
{
    for (size_t i = 0; i < 1 << HANDLE_MAP_BUCKET_BITS; i++) {
        for (struct handle_entry *entry = map->buckets[i]; entry; entry = entry->next) {
            if (entry->handle)
                visit((void *)(uintptr_t)entry->value, context);
        }
    }
}
