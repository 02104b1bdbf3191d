#include "gpu_timing/habits.h"

#include <string.h>

/* Values that come by turns, such as the index of a frame in flight, are usual. */
#define RECENT_FRAMES 8

static uint64_t mix(uint64_t value)
{
    value *= 0x9e3779b97f4a7c15ull;
    return (value ^ value >> 32) * 0x9e3779b97f4a7c15ull;
}

uint64_t habits_digest(uint64_t digest, uint32_t offset, uint32_t size, const void *values)
{
    for (uint32_t at = 0, word; at + sizeof(word) <= size; at += sizeof(word)) {
        memcpy(&word, (const char *)values + at, sizeof(word));
        digest += (uint64_t)word * (offset + at + 1);
    }
    return digest;
}

/* Returns the frames since the last visit. Threads share the cache line, so it is seldom written.
 */
static uint32_t visit(_Atomic uint32_t *table, uint64_t key, uint32_t frame)
{
    _Atomic uint32_t *place = &table[mix(key) >> (64 - HABIT_BITS)];
    uint32_t age = frame - atomic_load_explicit(place, memory_order_relaxed);

    if (age)
        atomic_store_explicit(place, frame, memory_order_relaxed);
    return age;
}

bool habits_note(struct habits *habits, uint32_t frame, uint64_t identity, uint64_t digest)
{
    frame += RECENT_FRAMES + 1; /* so that 0 is long ago */
    return visit(habits->seen, mix(identity) + digest, frame) > RECENT_FRAMES &&
           visit(habits->changed, identity, frame) > RECENT_FRAMES;
}
