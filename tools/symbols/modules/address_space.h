/* What a process has mapped at one moment. Holders share a space until one of them changes it, so
 * keeping the state of a moment, as a fork does, is cheap. NULL is an empty space. Not
 * thread-safe. */
#pragma once

#include "symbols/modules/module.h"

struct mapping {
    uint64_t start, end;
    uint64_t offset; /* in the module, of `start` */
    struct module *module;
};

struct address_space {
    VEC(struct mapping) mappings; /* in order, with no overlaps */
    size_t holders;
};

struct address_space *address_space_hold(struct address_space *space);
void address_space_release(struct address_space *space);

/* Replaces whatever was mapped there, with nothing if `mapping` has no module. Other holders of
 * `*space` keep it as it was. */
void address_space_map(struct address_space **space, struct mapping mapping);

/* NULL if nothing is mapped there. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);

static inline uint64_t mapping_offset(const struct mapping *mapping, uint64_t address)
{
    return mapping->offset + (address - mapping->start);
}
