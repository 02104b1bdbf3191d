/* Steps through the chunks of a sideband file, and through a chunk's records. */
#pragma once

#include "common/sideband.h"
#include "util/alloc.h"
#include "util/cursor.h"
#include "util/time.h"

union body {
#define X(number, type, body, stream) struct sb_##body body;
    SB_RECORDS(X)
#undef X
};

static inline bool is_time(int64_t ns)
{
    return ns >= 0 && ns < MAX_TIME_NS;
}

/* Returns false if the header is cut off, or its size makes no sense. */
static inline bool next_header(struct cursor *file, struct sb_header *header)
{
    const size_t first_size = offsetof(struct sb_header, unwritten_reason);
    struct cursor start = *file;

    return cursor_read_sized(&start, header, sizeof(*header), first_size) &&
           header->size >= first_size &&
           cursor_read_sized(file, header, sizeof(*header), header->size);
}

/* Steps over a chunk. `records` is as much of them as the file holds. */
static inline bool next_chunk(struct cursor *file, struct sb_chunk *chunk, struct cursor *records)
{
    struct cursor rest = *file;

    if (!cursor_read(&rest, chunk, sizeof(*chunk)) || chunk->magic != SB_CHUNK_MAGIC ||
        chunk->header_size < sizeof(*chunk) || !is_time(chunk->written_ns) ||
        !cursor_take(&rest, chunk->header_size - sizeof(*chunk)))
        return false;
    *records = cursor_split(&rest, MIN(chunk->records_size, rest.left));
    *file = rest;
    return true;
}

/* Returns false at a record that is cut off or malformed, and leaves the cursor before it. */
static inline bool next_record(struct cursor *records, uint16_t *type, union body *body,
                               struct cursor *tail)
{
    struct cursor rest = *records;
    struct sb_record header;

    if (!cursor_read(&rest, &header, sizeof(header)) || header.size < sizeof(header) ||
        header.size % 8)
        return false;
    *tail = cursor_split(&rest, header.size - sizeof(header));
    if (!cursor_read_sized(tail, body, sizeof(*body), header.body_size))
        return false;
    *type = header.type;
    *records = rest;
    return true;
}
