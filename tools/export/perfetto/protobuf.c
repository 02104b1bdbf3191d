#include "export/perfetto/protobuf.h"

#include <string.h>

#include "util/text.h"

void pb_fixed64(byte_buffer *buffer, uint32_t field, uint64_t value)
{
    uint8_t tag[PB_MAX_VARINT_SIZE];

    bytes_put(buffer, tag, (size_t)(pb_encode_varint(tag, field << 3 | PB_FIXED64) - tag));
    bytes_u64(buffer, value);
}

void pb_double(byte_buffer *buffer, uint32_t field, double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof(bits));
    pb_fixed64(buffer, field, bits);
}

void pb_bytes(byte_buffer *buffer, uint32_t field, const void *bytes, size_t size)
{
    pb_tagged(buffer, field << 3 | PB_SIZED, size);
    bytes_put(buffer, bytes, size);
}

void pb_string(byte_buffer *buffer, uint32_t field, const char *text)
{
    size_t start = pb_begin(buffer, field);

    while (*text) {
        size_t valid = 0;
        for (size_t size; text[valid] && (size = text_char_size(text + valid));)
            valid += size;
        bytes_put(buffer, text, valid);
        text += valid;
        if (*text) {
            bytes_put(buffer, TEXT_REPLACEMENT, strlen(TEXT_REPLACEMENT));
            text++;
        }
    }
    pb_end(buffer, start);
}

void pb_end_long(byte_buffer *buffer, size_t start)
{
    uint8_t length[PB_MAX_VARINT_SIZE];
    size_t size = buffer->count - start;
    size_t extra = (size_t)(pb_encode_varint(length, size) - length) - 1;

    vec_reserve(buffer, extra);
    memmove(buffer->items + start + extra, buffer->items + start, size);
    buffer->count += extra;
    memcpy(buffer->items + start - 1, length, extra + 1);
}
