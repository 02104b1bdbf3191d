/* How a recording identifies a binary. Its GNU build id is as perf stores it: the first 20 bytes.
 * A zeroed one is unknown. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUILD_ID_MAX_SIZE 20

struct build_id {
    uint8_t size;
    uint8_t bytes[BUILD_ID_MAX_SIZE]; /* padded with zeros */
};

struct build_id build_id_from(const void *bytes, size_t size);
/* False if either is unknown. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);

/* In hexadecimal. build_id_text(id).text lasts until the end of the statement. */
struct build_id_text {
    char text[2 * BUILD_ID_MAX_SIZE + 1];
};
struct build_id_text build_id_text(const struct build_id *id);

/* What a recording says of a module. Modules with equal keys are one. */
struct module_key {
    const char *path;
    struct build_id build_id;
    uint64_t inode, generation; /* 0 if not known */
};
