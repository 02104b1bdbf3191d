#include "symbols/modules/address_space.h"

#include <string.h>

#include "util/alloc.h"

struct address_space *address_space_hold(struct address_space *space)
{
    if (space)
        space->holders++;
    return space;
}

void address_space_release(struct address_space *space)
{
    if (!space || --space->holders)
        return;
    vec_finish(&space->mappings);
    free(space);
}

static struct address_space *unshare_space(struct address_space *shared)
{
    if (shared && shared->holders == 1)
        return shared;

    struct address_space *space = xcalloc(1, sizeof(*space));
    space->holders = 1;
    if (shared)
        vec_append(&space->mappings, shared->mappings.items, shared->mappings.count);
    address_space_release(shared);
    return space;
}

void address_space_map(struct address_space **space, struct mapping mapping)
{
    struct mapping pieces[3];
    size_t first, end, count = 0;

    if (mapping.start >= mapping.end)
        return;
    *space = unshare_space(*space);

    __auto_type all = &(*space)->mappings;
    vec_reserve(all, 2);
    vec_partition(first, all, old, old->end <= mapping.start);
    vec_partition(end, all, old, old->start < mapping.end);

    if (first < end && all->items[first].start < mapping.start) {
        pieces[count] = all->items[first];
        pieces[count++].end = mapping.start;
    }
    if (mapping.module)
        pieces[count++] = mapping;
    if (first < end && all->items[end - 1].end > mapping.end) {
        const struct mapping *old = &all->items[end - 1];
        pieces[count++] =
            (struct mapping){mapping.end, old->end, mapping_offset(old, mapping.end), old->module};
    }
    memmove(all->items + first + count, all->items + end, (all->count - end) * sizeof(mapping));
    memcpy(all->items + first, pieces, count * sizeof(mapping));
    all->count = all->count - (end - first) + count;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    size_t later;

    if (!space)
        return NULL;
    vec_partition(later, &space->mappings, mapping, mapping->start <= address);
    if (!later || address >= space->mappings.items[later - 1].end)
        return NULL;
    return &space->mappings.items[later - 1];
}
