/* pNext chains. The game's may be in read-only memory or in use by another thread, so the layer
 * never writes to one. */
#pragma once

#include <stddef.h>

#include "util/vulkan_compat.h"

#define chain_foreach(item, chain)                                                                 \
    for (const VkBaseInStructure *(item) = (chain); (item); (item) = (item)->pNext)

static inline const void *chain_find(const void *chain, VkStructureType type)
{
    chain_foreach (item, chain) {
        if (item->sType == type)
            return item;
    }
    return NULL;
}

/* Copies a chain up to and including `last`, and links the copy to the rest. Returns the copy of
 * `last`, with the new chain at the start of `storage`, or NULL if a structure on the way has a
 * size that the layer does not know, or does not fit. */
void *chain_copy_through(const void *chain, const void *last, void *storage, size_t capacity);
