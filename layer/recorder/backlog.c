#include "recorder/backlog.h"

struct held_chunk *backlog_push(struct backlog *backlog, size_t size)
{
    if (!backlog->ring.bytes && !ring_init(&backlog->ring, backlog->capacity, false))
        return NULL;

    struct sb_record *record =
        ring_reserve(&backlog->ring, 0, sizeof(*record) + sizeof(struct held_chunk) + size);
    if (!record)
        return NULL;
    ring_commit(record);
    return (struct held_chunk *)(record + 1);
}

struct held_chunk *backlog_oldest(struct backlog *backlog)
{
    struct ring_span span = {0};

    if (backlog->ring.bytes)
        span = ring_peek(&backlog->ring, 1);
    return span.count ? (struct held_chunk *)(span.bytes + sizeof(struct sb_record)) : NULL;
}

void backlog_pop(struct backlog *backlog)
{
    ring_consume(&backlog->ring, ring_peek(&backlog->ring, 1));
}
