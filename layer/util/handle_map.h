/* From a Vulkan handle to a 64-bit value, without locks. Any thread may call, given what Vulkan
 * already demands: nobody uses a handle while it is being made or destroyed. Entries are reused
 * and never freed before the map, which is what makes a concurrent look-up safe. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define HANDLE_MAP_BUCKET_BITS 10

/* A zeroed map is empty. */
struct handle_map {
    struct handle_entry *_Atomic buckets[1 << HANDLE_MAP_BUCKET_BITS];
};

void handle_map_finish(struct handle_map *map);

/* Adds or replaces. Returns false if memory ran out. */
bool handle_map_set(struct handle_map *map, uint64_t handle, uint64_t value);
void handle_map_remove(struct handle_map *map, uint64_t handle);

/* The handle's value, which stays in place until it is removed, or NULL. */
_Atomic uint64_t *handle_map_find(struct handle_map *map, uint64_t handle);

/* The value of a map of pointers, or NULL. */
void *handle_map_get(struct handle_map *map, uint64_t handle);

/* Visits each value of a map of pointers. No other thread may use the map meanwhile. */
void handle_map_visit(struct handle_map *map, void (*visit)(void *value, void *context),
                      void *context);
