#include "import/io/text_stream.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/progress.h"

#define CHUNK_SIZE (128 << 10)
#define RELEASE_STEP (8 << 20)
#define LATIN1_NO_BREAK_SPACE 0xa0
#define NO_CONVERTER ((iconv_t)(intptr_t)-1)

struct text_stream {
    const struct input_file *file;
    struct cursor in;
    size_t released;
    iconv_t converter;
    uint64_t line_count;
    size_t begin, end;    /* the text in `buffer` that is still to be given */
    bool is_ascii;        /* all of that */
    bool ended_in_return; /* the last chunk did, and that has ended a line */
    uint8_t buffer[TEXT_STREAM_MAX_LINE + CHUNK_SIZE];
};

struct text_stream *text_stream_create(const struct input_file *file)
{
    struct text_stream *stream = xreallocarray(NULL, 1, sizeof(*stream));
    struct cursor start = cursor_over(file->bytes, file->size);

    memset(stream, 0, offsetof(struct text_stream, buffer));
    stream->file = file;
    stream->in = start;
    stream->converter = NO_CONVERTER;

    uint16_t mark = cursor_u16(&start);
    if (mark == 0xfeff || mark == 0xfffe)
        stream->converter = iconv_open("UTF-8", "UTF-16");
    return stream;
}

void text_stream_destroy(struct text_stream *stream)
{
    if (stream && stream->converter != NO_CONVERTER)
        iconv_close(stream->converter);
    free(stream);
}

/* Leaves out a unit that is half of a character. */
static size_t convert_chunk(struct text_stream *stream, uint8_t *chunk)
{
    char *out = (char *)chunk;
    size_t room = CHUNK_SIZE;

    while (stream->in.left) {
        char *in = (char *)stream->in.at;
        size_t left = stream->in.left;
        bool is_full =
            iconv(stream->converter, &in, &left, &out, &room) == (size_t)-1 && errno == E2BIG;

        cursor_take(&stream->in, stream->in.left - left);
        if (is_full)
            break;
        cursor_take(&stream->in, MIN(left, sizeof(uint16_t)));
    }
    return CHUNK_SIZE - room;
}

static size_t read_chunk(struct text_stream *stream, uint8_t *chunk)
{
    size_t size = MIN(stream->in.left, CHUNK_SIZE);

    if (stream->converter != NO_CONVERTER)
        size = convert_chunk(stream, chunk);
    else if (size)
        memcpy(chunk, cursor_take(&stream->in, size), size);

    size_t offset = stream->file->size - stream->in.left;
    progress_set(offset);
    if (offset - stream->released >= RELEASE_STEP) {
        input_file_release(stream->file, stream->released, offset);
        stream->released = offset;
    }
    return size;
}

static bool is_ascii(const uint8_t *text, size_t size)
{
    struct cursor rest = cursor_over(text, size);
    uint64_t bits = 0;

    while (rest.left >= sizeof(bits))
        bits |= cursor_u64(&rest);
    while (rest.left)
        bits |= cursor_u8(&rest);
    return !(bits & 0x8080808080808080);
}

/* Web pages, mail and chat put no-break spaces into what is pasted. A byte order mark also begins
 * each of several files that were joined. Returns the new size. */
static size_t make_spaces_plain(uint8_t *line, size_t size)
{
    static const struct {
        const char *from;
        bool is_space;
    } characters[] = {
        {u8"\u00a0", true}, {u8"\u2007", true}, {u8"\u202f", true}, {u8"\ufeff", false}};
    size_t length = 0;

    for (size_t at = 0; at < size;) {
        /* In UTF-8 this byte never follows ASCII. */
        if (line[at] == LATIN1_NO_BREAK_SPACE && (!length || line[length - 1] < 0x80))
            line[at] = ' ';

        size_t i = line[at] < 0x80 ? ARRAY_SIZE(characters) : 0;
        while (i < ARRAY_SIZE(characters) &&
               (size - at < strlen(characters[i].from) ||
                memcmp(line + at, characters[i].from, strlen(characters[i].from)) != 0))
            i++;
        if (i == ARRAY_SIZE(characters)) {
            line[length++] = line[at++];
            continue;
        }
        if (characters[i].is_space)
            line[length++] = ' ';
        at += strlen(characters[i].from);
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

static bool refill(struct text_stream *stream)
{
    stream->end -= stream->begin;
    memmove(stream->buffer, stream->buffer + stream->begin, stream->end);
    stream->begin = 0;

    uint8_t *chunk = stream->buffer + stream->end;
    size_t size = read_chunk(stream, chunk);
    if (stream->ended_in_return)
        size = drop_split_line_end(chunk, size);
    stream->ended_in_return = size && chunk[size - 1] == '\r';
    end_lines_at_lone_returns(chunk, size);
    stream->end += size;
    stream->is_ascii = is_ascii(stream->buffer, stream->end);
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

    uint8_t *start = stream->buffer + stream->begin;
    size_t size = line_end ? (size_t)(line_end - start) : stream->end - stream->begin;
    if (!line_end && !size)
        return false;
    stream->begin += size + !!line_end;
    stream->line_count++;
    if (!stream->is_ascii)
        size = make_spaces_plain(start, size);
    while (size && (line_end || size < TEXT_STREAM_MAX_LINE) && is_blank(start[size - 1]))
        size--;
    *line = cursor_over(start, size);
    return true;
}

uint64_t text_stream_line_count(const struct text_stream *stream)
{
    return stream->line_count;
}
