#include "recorder/ring.h"

#include <string.h>
#include <sys/mman.h>

/* Sizes are multiples of 8, which leaves their low bits for these. Free memory is all zeros, so a
 * record whose size has not been stored yet reads as uncommitted too. */
#define SIZE_BUSY 1u
#define SIZE_PADDING 2u

bool ring_init(struct ring *ring, uint32_t capacity, bool populate)
{
    void *bytes = mmap(NULL, capacity, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | (populate ? MAP_POPULATE : 0), -1, 0);

    if (bytes == MAP_FAILED)
        return false;
    /* Else each fork() would make the parent fault on every page again. */
    madvise(bytes, capacity, MADV_DONTFORK);
    *ring = (struct ring){.bytes = bytes, .capacity = capacity};
    return true;
}

void ring_finish(struct ring *ring)
{
    if (ring->bytes)
        munmap(ring->bytes, ring->capacity);
    *ring = (struct ring){0};
}

static struct sb_record *record_at(const struct ring *ring, uint64_t position)
{
    return (struct sb_record *)(ring->bytes + (position & (ring->capacity - 1)));
}

static uint32_t room_to_end(const struct ring *ring, uint64_t position)
{
    return ring->capacity - (uint32_t)(position & (ring->capacity - 1));
}

struct sb_record *ring_reserve(struct ring *ring, uint16_t type, size_t size)
{
    /* Read once, where the compiler would do so again after each atomic operation. */
    uint8_t *const bytes = ring->bytes;
    const uint32_t capacity = ring->capacity;
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    uint32_t offset, padding;

    do {
        uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
        offset = (uint32_t)head & (capacity - 1);
        padding = size > capacity - offset ? capacity - offset : 0;
        if (size > capacity / 2 || head + padding + size > tail + capacity) {
            atomic_fetch_add_explicit(&ring->dropped, 1, memory_order_relaxed);
            return NULL;
        }
    } while (!atomic_compare_exchange_weak_explicit(&ring->head, &head, head + padding + size,
                                                    memory_order_relaxed, memory_order_relaxed));

    struct sb_record *record = (struct sb_record *)(bytes + offset);
    if (padding) {
        __atomic_store_n(&record->size, padding | SIZE_PADDING, __ATOMIC_RELEASE);
        record = (struct sb_record *)bytes;
    }
    __atomic_store_n(&record->size, (uint32_t)size | SIZE_BUSY, __ATOMIC_RELAXED);
    record->type = type;
    return record;
}

void ring_commit(struct sb_record *record)
{
    uint32_t size = __atomic_load_n(&record->size, __ATOMIC_RELAXED);

    __atomic_store_n(&record->size, size & ~SIZE_BUSY, __ATOMIC_RELEASE);
}

struct ring_span ring_peek(struct ring *ring, uint32_t max_count)
{
    uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
    struct sb_record *first = record_at(ring, tail);

    if (__atomic_load_n(&first->size, __ATOMIC_ACQUIRE) & SIZE_PADDING) {
        first->size = 0;
        tail += room_to_end(ring, tail);
        atomic_store_explicit(&ring->tail, tail, memory_order_release);
    }

    struct ring_span span = {.bytes = (uint8_t *)record_at(ring, tail)};
    while (span.count < max_count && span.size < room_to_end(ring, tail)) {
        uint32_t size = __atomic_load_n(&record_at(ring, tail + span.size)->size, __ATOMIC_ACQUIRE);
        if (!size || size & (SIZE_BUSY | SIZE_PADDING))
            break;
        span.size += size;
        span.count++;
    }
    return span;
}

void ring_consume(struct ring *ring, struct ring_span span)
{
    memset(span.bytes, 0, span.size);
    atomic_fetch_add_explicit(&ring->tail, span.size, memory_order_release);
}
