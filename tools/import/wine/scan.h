/* Reads text through a cursor. The `scan_` functions fail the cursor unless the text is as they
 * expect, so that a parser reads like the format that wrote the line, and checks once. */
#pragma once

#include "util/cursor.h"

static inline bool is_digit(unsigned byte)
{
    return byte - '0' < 10;
}

/* UINT_MAX if it is none. A table, since digits and letters come in no order that a CPU can guess.
 */
static inline unsigned hex_digit(uint8_t byte)
{
    static const uint8_t plus_one[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
    };

    return plus_one[byte] - 1u;
}

static inline void scan_fail(struct cursor *text)
{
    cursor_take(text, UINT64_MAX);
}

/* Steps over `word` if it comes next. */
static inline bool accept_text(struct cursor *text, const char *word)
{
    size_t size = strlen(word);

    return text->left >= size && !memcmp(text->at, word, size) && cursor_take(text, size);
}

static inline void scan_text(struct cursor *text, const char *word)
{
    if (!accept_text(text, word))
        scan_fail(text);
}

/* Returns what comes before `byte`, and steps over both. */
static inline struct cursor scan_until(struct cursor *text, char byte)
{
    const uint8_t *found = text->left ? memchr(text->at, byte, text->left) : NULL;
    struct cursor before = cursor_split(text, found ? (uint64_t)(found - text->at) : UINT64_MAX);

    cursor_take(text, 1);
    return before;
}

static inline void scan_end(struct cursor *text)
{
    if (text->left)
        scan_fail(text);
}

/* From 1 to `most` digits. */
static inline uint64_t scan_digits(struct cursor *text, unsigned base, size_t most)
{
    uint64_t value = 0;
    size_t count = 0;

    for (unsigned digit; count < text->left && (digit = hex_digit(text->at[count])) < base; count++)
        value = value * base + digit;
    cursor_take(text, count && count <= most ? count : UINT64_MAX);
    return text->failed ? 0 : value;
}

static inline uint32_t scan_decimal(struct cursor *text)
{
    return (uint32_t)scan_digits(text, 10, 10);
}

/* What glibc makes of %p and %#x, and Wine's PE side of %p. */
static inline uint64_t scan_hex(struct cursor *text)
{
    if (accept_text(text, "(nil)"))
        return 0;
    accept_text(text, "0x");
    return scan_digits(text, 16, 16);
}
