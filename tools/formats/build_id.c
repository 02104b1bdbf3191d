#include "formats/build_id.h"

#include <stdio.h>
#include <string.h>

#include "util/alloc.h"

struct build_id build_id_from(const void *bytes, size_t size)
{
    struct build_id id = {.size = bytes ? (uint8_t)MIN(size, BUILD_ID_MAX_SIZE) : 0};

    if (id.size)
        memcpy(id.bytes, bytes, id.size);
    return id;
}

/* Sizes are not compared, since perf before 5.11 padded every id to 20 bytes. */
bool build_id_matches(const struct build_id *a, const struct build_id *b)
{
    return a->size && b->size && !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

struct build_id_text build_id_text(const struct build_id *id)
{
    struct build_id_text result = {{0}};

    for (size_t i = 0; i < id->size; i++)
        snprintf(result.text + 2 * i, 3, "%02x", id->bytes[i]);
    return result;
}
