#include "hooks/spirv.h"

#include <stdbool.h>
#include <string.h>

#define HEADER_WORDS 5

enum {
    OP_SOURCE = 3,
    OP_NAME = 5,
    OP_STRING = 7,
    OP_TYPE_VOID = 19,
    OP_DECORATE = 71,
};

/* Steps to the next `opcode` of at least `min_words`. It stops at names, decorations and types,
 * which the specification's "Logical Layout of a Module" puts after strings and sources. */
static bool find(const uint32_t **at, const uint32_t *end, uint32_t opcode, uint32_t min_words)
{
    for (; *at < end; *at += **at >> 16) {
        uint32_t words = **at >> 16, found = **at & 0xffff;

        if (!words || words > (size_t)(end - *at) || found == OP_NAME || found == OP_TYPE_VOID ||
            found == OP_DECORATE)
            return false;
        if (found == opcode && words >= min_words)
            return true;
    }
    return false;
}

/* An OpSource without a file shows a compiler whose strings are something else, such as formats to
 * print. dxil-spirv writes no OpSource at all, and the file's name as its first string. */
const char *spirv_source_name(const uint32_t *code, size_t size)
{
    if (size / 4 < HEADER_WORDS)
        return NULL;

    const uint32_t *end = code + size / 4, *source = code + HEADER_WORDS, *string = source;
    bool has_source = find(&source, end, OP_SOURCE, 3);
    if (has_source && *source >> 16 < 4)
        return NULL;
    for (; find(&string, source, OP_STRING, 3); string += *string >> 16) {
        if (!has_source || string[1] == source[3])
            return memchr(string + 2, '\0', 4 * ((size_t)(*string >> 16) - 2))
                       ? (const char *)(string + 2)
                       : NULL;
    }
    return NULL;
}
