#include "symbols/unwind/unwind_cache.h"

#include "util/alloc.h"

void unwind_cache_finish(struct unwind_cache *cache)
{
    vec_foreach (rule, &cache->rules)
        free(*rule);
    vec_finish(&cache->rules);
    map_finish(&cache->by_offset);
    map_finish(&cache->by_hash);
}

static bool is_same_value(const struct unwind_value *one, const struct unwind_value *other)
{
    return one->base == other->base && one->in_memory == other->in_memory &&
           one->offset == other->offset && one->expression == other->expression &&
           one->expression_length == other->expression_length;
}

static bool is_same_rule(const struct unwind_rule *one, const struct unwind_rule *other)
{
    if (!one || !other)
        return one == other;
    if (one->is_outermost != other->is_outermost || one->is_signal != other->is_signal ||
        one->is_wine_dispatcher != other->is_wine_dispatcher ||
        one->return_register != other->return_register || one->saved_count != other->saved_count ||
        !is_same_value(&one->cfa, &other->cfa))
        return false;
    for (size_t i = 0; i < one->saved_count; i++) {
        if (one->saved[i].number != other->saved[i].number ||
            !is_same_value(&one->saved[i].value, &other->saved[i].value))
            return false;
    }
    return true;
}

/* Of the fields in which rules usually differ. */
static uint64_t hash_of(const struct unwind_rule *rule)
{
    if (!rule)
        return 0;

    uint64_t hash = (uint64_t)rule->cfa.offset << 8 | rule->cfa.base;
    hash = hash * 8 + 4u * rule->is_outermost + 2u * rule->is_signal + rule->is_wine_dispatcher;
    for (size_t i = 0; i < rule->saved_count; i++)
        hash = hash * 8191 + ((uint64_t)rule->saved[i].value.offset << 8 | rule->saved[i].number);
    return hash;
}

const struct unwind_rule *unwind_cache_put(struct unwind_cache *cache, uint32_t owner,
                                           uint64_t offset, struct unwind_rule *rule)
{
    uint64_t hash = hash_of(rule);
    uint32_t id = map_get(&cache->by_hash, hash, 0);

    if (id && is_same_rule(cache->rules.items[id - 1], rule)) {
        free(rule);
    } else {
        vec_push(&cache->rules, rule);
        id = (uint32_t)cache->rules.count;
        map_put(&cache->by_hash, hash, 0, id);
    }
    map_put(&cache->by_offset, offset, owner, id);
    return cache->rules.items[id - 1];
}
