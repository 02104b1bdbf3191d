/* Builds a record in memory. A zeroed buffer is empty; free it with vec_finish(). */
#pragma once

#include <stdint.h>
#include <string.h>

#include "util/cursor.h"
#include "util/vec.h"

typedef VEC(uint8_t) byte_buffer;

static inline void bytes_put(byte_buffer *buffer, const void *bytes, size_t size)
{
    vec_append(buffer, bytes, size);
}

static inline void bytes_u32(byte_buffer *buffer, uint32_t value)
{
    bytes_put(buffer, &value, sizeof(value));
}

static inline void bytes_u64(byte_buffer *buffer, uint64_t value)
{
    bytes_put(buffer, &value, sizeof(value));
}

static inline void bytes_string(byte_buffer *buffer, const char *text)
{
    bytes_put(buffer, text, strlen(text) + 1);
}

static inline void bytes_align(byte_buffer *buffer, size_t alignment)
{
    while (buffer->count % alignment)
        vec_push(buffer, 0);
}

static inline struct cursor bytes_cursor(const byte_buffer *buffer)
{
    return cursor_over(buffer->items, buffer->count);
}
