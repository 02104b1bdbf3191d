/* The flight recorder's memory: chunks of events that wait to be asked for, oldest first. Only the
 * writer thread may call. */
#pragma once

#include "recorder/ring.h"

/* Followed by `size` bytes of records. */
struct held_chunk {
    int64_t since_ns, until_ns;
    uint32_t count, size;
};

/* Zeroed, but for `capacity`, a power of two. The memory is mapped at the first push. */
struct backlog {
    struct ring ring;
    uint32_t capacity;
};

/* Returns a zeroed chunk with room for `size` bytes, or NULL if there is no room. */
struct held_chunk *backlog_push(struct backlog *backlog, size_t size);
/* NULL if it is empty. */
struct held_chunk *backlog_oldest(struct backlog *backlog);
void backlog_pop(struct backlog *backlog);
