#include "util/text.h"

#include <inttypes.h>
#include <stdbool.h>

size_t text_char_size(const char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fu);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code >= smallest[size] && code <= 0x10ffff && !surrogate ? size : 0;
}

size_t text_put_char(uint8_t *out, uint32_t code)
{
    static const uint8_t first_bits[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (size_t)(code > 0x7f) + (code > 0x7ff) + (code > 0xffff);

    for (size_t i = more; i; i--, code >>= 6)
        out[i] = (uint8_t)(0x80 | (code & 0x3f));
    out[0] = (uint8_t)(first_bits[more] | code);
    return more + 1;
}

static bool is_control(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;

    /* The embeddings, overrides and isolates that would reorder the rest of a line. */
    if (bytes[0] == 0xe2)
        return (bytes[1] == 0x80 && bytes[2] >= 0xaa && bytes[2] <= 0xae) ||
               (bytes[1] == 0x81 && bytes[2] >= 0xa6 && bytes[2] <= 0xa9);
    return bytes[0] < 0x20 || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

void text_print_terminal(FILE *out, const char *text)
{
    while (*text) {
        size_t size = text_char_size(text);
        if (!size || is_control(text)) {
            fprintf(out, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        fwrite(text, 1, size, out);
        text += size;
    }
}

static unsigned code_point(const char *text, size_t size)
{
    unsigned point = (unsigned char)*text & (size == 1 ? 0x7fu : 0x7fu >> size);

    for (size_t i = 1; i < size; i++)
        point = point << 6 | ((unsigned char)text[i] & 0x3fu);
    return point;
}

static bool is_plain_json(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '<';
}

void text_print_json(FILE *out, const char *text, bool escape_markup)
{
    putc_unlocked('"', out);
    while (*text) {
        if (is_plain_json(*text)) {
            putc_unlocked(*text++, out);
            continue;
        }

        size_t size = text_char_size(text);
        if (!size)
            fputs(TEXT_REPLACEMENT, out);
        else if (*text == '"' || *text == '\\')
            fprintf(out, "\\%c", *text);
        else if (is_control(text) || (escape_markup && *text == '<'))
            fprintf(out, "\\u%04x", code_point(text, size));
        else
            fwrite(text, 1, size, out);
        text += size ? size : 1;
    }
    putc_unlocked('"', out);
}

struct text_count text_count(uint64_t count)
{
    struct text_count result = {{0}};
    char digits[21];
    int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    char *out = result.text;

    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}
