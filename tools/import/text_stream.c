#include "import/text_stream.h"

#include <stdlib.h>

#include "import/unpacker.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define CHUNK_SIZE (128 << 10)
#define BYTE_ORDER_MARK 0xfeff

enum encoding {
    ENCODING_UNSEEN,
    ENCODING_BYTES,
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE,
};

struct text_stream {
    const char *path;
    struct unpacker *unpacker;
    enum encoding encoding;
    uint64_t line_count;
    size_t begin, end; /* the text in `buffer` that is still to be given */
    uint32_t last_unit;
    bool ended_in_return; /* the last chunk did, and that has ended a line */
    uint8_t buffer[TEXT_STREAM_MAX_LINE + 2 * CHUNK_SIZE];
    uint8_t units[CHUNK_SIZE];
};

struct text_stream *text_stream_create(const struct input_file *file)
{
    struct text_stream *stream = xreallocarray(NULL, 1, sizeof(*stream));

    memset(stream, 0, offsetof(struct text_stream, buffer));
    stream->path = file->path;
    stream->unpacker = unpacker_create(file);
    return stream;
}

void text_stream_destroy(struct text_stream *stream)
{
    if (stream)
        unpacker_destroy(stream->unpacker);
    free(stream);
}

static void read_encoding(struct text_stream *stream, size_t size)
{
    stream->encoding = ENCODING_BYTES;
    if (size >= 3 && !memcmp(stream->buffer, "\xef\xbb\xbf", 3))
        stream->begin = 3;
    if (size >= 2 && !memcmp(stream->buffer, "\xff\xfe", 2))
        stream->encoding = ENCODING_UTF16_LE;
    if (size >= 2 && !memcmp(stream->buffer, "\xfe\xff", 2))
        stream->encoding = ENCODING_UTF16_BE;
    if (size >= 4 && stream->buffer[0] && !stream->buffer[1] && stream->buffer[2] &&
        !stream->buffer[3])
        stream->encoding = ENCODING_UTF16_LE;
}

static size_t convert_utf16(struct text_stream *stream, uint8_t *text, size_t size)
{
    const uint8_t *units = memcpy(stream->units, text, size);
    bool big_endian = stream->encoding == ENCODING_UTF16_BE;
    size_t length = 0;

    for (size_t i = 0; i + 1 < size; i += 2) {
        uint32_t code = units[i + big_endian] | (uint32_t)units[i + !big_endian] << 8;
        uint32_t high = stream->last_unit - 0xd800, low = code - 0xdc00;

        stream->last_unit = code;
        if (high < 0x400 && low < 0x400)
            code = 0x10000 + (high << 10) + low;
        if (code - 0xd800 >= 0x800 && code != BYTE_ORDER_MARK)
            length += text_put_char(text + length, code);
    }
    return length;
}

static void end_lines_at_lone_returns(uint8_t *text, size_t size)
{
    const uint8_t *end = text + size;

    for (uint8_t *at = text; (at = memchr(at, '\r', (size_t)(end - at))); at++) {
        if (at + 1 == end || (at[1] != '\n' && at[1] != '\r'))
            *at = '\n';
    }
}

/* Returns the size of a chunk without the rest of a line end that the one before it began. */
static size_t drop_split_line_end(uint8_t *text, size_t size)
{
    size_t returns = 0;

    while (returns < size && text[returns] == '\r')
        returns++;
    if (returns == size || text[returns] != '\n')
        return size;
    memmove(text, text + returns + 1, size - returns - 1);
    return size - returns - 1;
}

/* Only the last chunk is short, so none splits a UTF-16 unit. */
static bool refill(struct text_stream *stream)
{
    stream->end -= stream->begin;
    memmove(stream->buffer, stream->buffer + stream->begin, stream->end);
    stream->begin = 0;

    uint8_t *chunk = stream->buffer + stream->end;
    size_t size = unpacker_read(stream->unpacker, chunk, CHUNK_SIZE);
    if (stream->encoding == ENCODING_UNSEEN)
        read_encoding(stream, size);
    if (stream->encoding != ENCODING_BYTES)
        size = convert_utf16(stream, chunk, size);
    if (stream->ended_in_return)
        size = drop_split_line_end(chunk, size);
    stream->ended_in_return = size && chunk[size - 1] == '\r';
    end_lines_at_lone_returns(chunk, size);
    stream->end += size;
    return size;
}

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

bool text_stream_next(struct text_stream *stream, struct cursor *line)
{
    const uint8_t *line_end;

    while (
        !(line_end = memchr(stream->buffer + stream->begin, '\n', stream->end - stream->begin))) {
        if (stream->end - stream->begin >= TEXT_STREAM_MAX_LINE || !refill(stream))
            break;
    }

    const uint8_t *start = stream->buffer + stream->begin;
    size_t size = line_end ? (size_t)(line_end - start) : stream->end - stream->begin;
    if (!line_end && !size)
        return false;
    stream->begin += size + !!line_end;
    stream->line_count++;
    while (size && (line_end || size < TEXT_STREAM_MAX_LINE) && is_blank(start[size - 1]))
        size--;
    *line = cursor_over(start, size);
    return true;
}

uint64_t text_stream_line_count(const struct text_stream *stream)
{
    return stream->line_count;
}

void text_stream_report(const struct text_stream *stream)
{
    size_t offset;
    const char *problem = unpacker_problem(stream->unpacker, &offset);

    if (problem)
        message("%s: %s at byte %zu; kept the %s lines before it", stream->path, problem, offset,
                text_count(stream->line_count).text);
}
