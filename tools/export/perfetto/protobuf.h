/* Appends protobuf fields to a buffer. A zeroed buffer is empty; free it with vec_finish(). */
#pragma once

#include "util/bytes.h"

enum {
    PB_VARINT = 0,
    PB_FIXED64 = 1,
    PB_SIZED = 2,
    PB_MAX_VARINT_SIZE = 10,
};

/* Returns the end. */
static inline uint8_t *pb_encode_varint(uint8_t *out, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline void pb_tagged(byte_buffer *buffer, uint32_t tag, uint64_t value)
{
    vec_reserve(buffer, 2 * (size_t)PB_MAX_VARINT_SIZE);

    uint8_t *end = pb_encode_varint(pb_encode_varint(buffer->items + buffer->count, tag), value);
    buffer->count = (size_t)(end - buffer->items);
}

/* Also for int32 and int64 fields, whose negative values are sign-extended to 64 bits. */
static inline void pb_uint(byte_buffer *buffer, uint32_t field, uint64_t value)
{
    pb_tagged(buffer, field << 3 | PB_VARINT, value);
}

void pb_fixed64(byte_buffer *buffer, uint32_t field, uint64_t value);
void pb_double(byte_buffer *buffer, uint32_t field, double value);
void pb_bytes(byte_buffer *buffer, uint32_t field, const void *bytes, size_t size);
/* A string field must be UTF-8, so other bytes become U+FFFD. */
void pb_string(byte_buffer *buffer, uint32_t field, const char *text);

/* A nested message: pass what pb_begin() returns to pb_end(), innermost first. It leaves one byte
 * for the length, which is enough for most. */
static inline size_t pb_begin(byte_buffer *buffer, uint32_t field)
{
    pb_tagged(buffer, field << 3 | PB_SIZED, 0);
    return buffer->count;
}

void pb_end_long(byte_buffer *buffer, size_t start);

static inline void pb_end(byte_buffer *buffer, size_t start)
{
    if (buffer->count - start > 0x7f)
        pb_end_long(buffer, start);
    else
        buffer->items[start - 1] = (uint8_t)(buffer->count - start);
}
