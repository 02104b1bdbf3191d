#include "export/protobuf.h"

#include <string.h>

#include "util/text.h"

enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_SIZED = 2,
    MAX_VARINT_SIZE = 10,
};

static size_t encode_varint(uint8_t *out, uint64_t value)
{
    size_t size = 0;

    for (; value > 0x7f; value >>= 7)
        out[size++] = (uint8_t)(value | 0x80);
    out[size++] = (uint8_t)value;
    return size;
}

static void put_varint(pb_buffer *buffer, uint64_t value)
{
    vec_reserve(buffer, MAX_VARINT_SIZE);
    buffer->count += encode_varint(buffer->items + buffer->count, value);
}

static void put_bytes(pb_buffer *buffer, const void *bytes, size_t size)
{
    if (!size)
        return;
    vec_reserve(buffer, size);
    memcpy(buffer->items + buffer->count, bytes, size);
    buffer->count += size;
}

void pb_uint(pb_buffer *buffer, uint32_t field, uint64_t value)
{
    put_varint(buffer, field << 3 | WIRE_VARINT);
    put_varint(buffer, value);
}

void pb_fixed64(pb_buffer *buffer, uint32_t field, uint64_t value)
{
    put_varint(buffer, field << 3 | WIRE_FIXED64);
    put_bytes(buffer, &value, sizeof(value));
}

void pb_double(pb_buffer *buffer, uint32_t field, double value)
{
    put_varint(buffer, field << 3 | WIRE_FIXED64);
    put_bytes(buffer, &value, sizeof(value));
}

void pb_bytes(pb_buffer *buffer, uint32_t field, const void *bytes, size_t size)
{
    put_varint(buffer, field << 3 | WIRE_SIZED);
    put_varint(buffer, size);
    put_bytes(buffer, bytes, size);
}

void pb_string(pb_buffer *buffer, uint32_t field, const char *text)
{
    size_t start = pb_begin(buffer, field);

    while (*text) {
        size_t size = text_char_size(text);
        if (size)
            put_bytes(buffer, text, size);
        else
            put_bytes(buffer, TEXT_REPLACEMENT, strlen(TEXT_REPLACEMENT));
        text += size ? size : 1;
    }
    pb_end(buffer, start);
}

/* Leaves one byte for the length, which is enough for most messages. */
size_t pb_begin(pb_buffer *buffer, uint32_t field)
{
    put_varint(buffer, field << 3 | WIRE_SIZED);
    vec_push(buffer, 0);
    return buffer->count;
}

void pb_end(pb_buffer *buffer, size_t start)
{
    uint8_t length[MAX_VARINT_SIZE];
    size_t size = buffer->count - start;
    size_t extra = encode_varint(length, size) - 1;

    if (extra) {
        vec_reserve(buffer, extra);
        memmove(buffer->items + start + extra, buffer->items + start, size);
        buffer->count += extra;
    }
    memcpy(buffer->items + start - 1, length, extra + 1);
}
