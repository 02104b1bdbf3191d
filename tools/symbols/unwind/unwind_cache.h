/* The rules that a source has decoded, by address. Most addresses have one of a few hundred rules,
 * so equal ones are kept once and stay in the CPU's cache. A zeroed one is empty. Not thread-safe.
 */
#pragma once

#include "symbols/unwind/unwind_rule.h"

struct unwind_cache {
    VEC(struct unwind_rule *) rules; /* NULL among them, for the addresses that have none */
    struct map by_offset, by_hash;   /* to an index plus one */
};

void unwind_cache_finish(struct unwind_cache *cache);

/* `owner` is the source's number for a module or a piece of code. False if the address is new. */
static inline bool unwind_cache_get(const struct unwind_cache *cache, uint32_t owner,
                                    uint64_t offset, const struct unwind_rule **rule)
{
    uint32_t id = map_get(&cache->by_offset, offset, owner);

    *rule = id ? cache->rules.items[id - 1] : NULL;
    return id;
}

/* Takes `rule`, which came from malloc() or is NULL, and returns the one that is kept. */
const struct unwind_rule *unwind_cache_put(struct unwind_cache *cache, uint32_t owner,
                                           uint64_t offset, struct unwind_rule *rule);
