/* Appends protobuf fields to a buffer. A zeroed buffer is empty; free it with vec_finish(). What a
 * trace has millions of is inline, so that the fields' tags are constants. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "util/vec.h"

#define PB_INLINE static inline __attribute__((always_inline))

typedef VEC(uint8_t) pb_buffer;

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

/* A message of known greatest size is quicker to write through a pointer: take the room, put the
 * fields, each of which returns its end, and pass the last end to pb_commit(). */
PB_INLINE uint8_t *pb_room(pb_buffer *buffer, size_t field_count)
{
    vec_reserve(buffer, field_count * 2 * PB_MAX_VARINT_SIZE);
    return buffer->items + buffer->count;
}

PB_INLINE uint8_t *pb_put_tagged(uint8_t *out, uint32_t tag, uint64_t value)
{
    return pb_encode_varint(pb_encode_varint(out, tag), value);
}

PB_INLINE uint8_t *pb_put_uint(uint8_t *out, uint32_t field, uint64_t value)
{
    return pb_put_tagged(out, field << 3 | PB_VARINT, value);
}

/* Of a nested message of under 128 bytes. */
PB_INLINE uint8_t *pb_put_begin(uint8_t *out, uint32_t field)
{
    return pb_put_tagged(out, field << 3 | PB_SIZED, 0);
}

PB_INLINE void pb_put_end(uint8_t *start, const uint8_t *end)
{
    start[-1] = (uint8_t)(end - start);
}

PB_INLINE void pb_commit(pb_buffer *buffer, const uint8_t *end)
{
    buffer->count = (size_t)(end - buffer->items);
}

PB_INLINE void pb_tagged(pb_buffer *buffer, uint32_t tag, uint64_t value)
{
    pb_commit(buffer, pb_put_tagged(pb_room(buffer, 1), tag, value));
}

/* Also for int32 and int64 fields, whose negative values are sign-extended to 64 bits. */
PB_INLINE void pb_uint(pb_buffer *buffer, uint32_t field, uint64_t value)
{
    pb_tagged(buffer, field << 3 | PB_VARINT, value);
}

PB_INLINE void pb_fixed64(pb_buffer *buffer, uint32_t field, uint64_t value)
{
    uint8_t *out = pb_encode_varint(pb_room(buffer, 1), field << 3 | PB_FIXED64);

    memcpy(out, &value, sizeof(value));
    pb_commit(buffer, out + sizeof(value));
}

void pb_double(pb_buffer *buffer, uint32_t field, double value);
void pb_bytes(pb_buffer *buffer, uint32_t field, const void *bytes, size_t size);
/* A string field must be UTF-8, so other bytes become U+FFFD. */
void pb_string(pb_buffer *buffer, uint32_t field, const char *text);

/* A nested message: pass what pb_begin() returns to pb_end(), innermost first. It leaves one byte
 * for the length, which is enough for most. */
PB_INLINE size_t pb_begin(pb_buffer *buffer, uint32_t field)
{
    pb_tagged(buffer, field << 3 | PB_SIZED, 0);
    return buffer->count;
}

void pb_end_long(pb_buffer *buffer, size_t start);

static inline void pb_end(pb_buffer *buffer, size_t start)
{
    if (buffer->count - start > 0x7f)
        pb_end_long(buffer, start);
    else
        buffer->items[start - 1] = (uint8_t)(buffer->count - start);
}
