/* The bounds-checked cursor through which every reader takes outside bytes. It owns nothing.
 * A read past the end gives zeros and sets `failed`, which stays set, so a reader can take a whole
 * record and check once. Integers are little-endian and need no alignment. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the readers assume a little-endian host");

struct cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.at = bytes, .left = size};
}

/* Steps over `size` bytes and returns where they start, or NULL if there are fewer. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor->at;

    if (cursor->failed || size > cursor->left) {
        cursor->failed = true;
        cursor->left = 0;
        return NULL;
    }
    if (size) {
        cursor->at += size;
        cursor->left -= (size_t)size;
    }
    return start;
}

/* Steps over `size` bytes and returns a cursor over just those. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
    const void *start = cursor_take(cursor, size);

    return (struct cursor){start, cursor->failed ? 0 : (size_t)size, cursor->failed};
}

/* Reads a struct that was stored as `stored_size` bytes: fields that an older writer lacked become
 * zero, and those that a newer one added are skipped. */
static inline bool cursor_read_sized(struct cursor *cursor, void *out, size_t size,
                                     uint64_t stored_size)
{
    const void *start = cursor_take(cursor, stored_size);

    memset(out, 0, size);
    if (start)
        memcpy(out, start, stored_size < size ? (size_t)stored_size : size);
    return !cursor->failed;
}

static inline bool cursor_read(struct cursor *cursor, void *out, size_t size)
{
    return cursor_read_sized(cursor, out, size, size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    uint8_t value;

    cursor_read(cursor, &value, sizeof(value));
    return value;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    uint16_t value;

    cursor_read(cursor, &value, sizeof(value));
    return value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    uint32_t value;

    cursor_read(cursor, &value, sizeof(value));
    return value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    uint64_t value;

    cursor_read(cursor, &value, sizeof(value));
    return value;
}

/* Steps over a NUL-terminated string and returns it, or "" if it has no end. */
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
    const char *text = cursor_take(cursor, (uint64_t)length + 1);

    return text ? text : "";
}
