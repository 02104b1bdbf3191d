/* A file's bytes from first to last, unpacked if it is gzip or zstd. Its memory does not grow with
 * the file. */
#pragma once

#include "util/file.h"

/* A file may unpack to this many times its size, or to UNPACKER_ANY_RATIO_SIZE if that is more.
 * Logs shrink to about a fiftieth. */
#define UNPACKER_MAX_RATIO 500
#define UNPACKER_ANY_RATIO_SIZE (256 << 20)

#define UNPACKER_TOO_TIGHT "packed more tightly than any real file"

uint64_t unpacker_limit(size_t packed_size);

struct unpacker;

/* Borrows `file`. */
struct unpacker *unpacker_create(const struct input_file *file);
void unpacker_destroy(struct unpacker *unpacker);

/* Returns less than `size`, which must be under 4 GiB, only at the end. */
size_t unpacker_read(struct unpacker *unpacker, void *out, size_t size);

/* NULL, or why the bytes ended early, and where in the file. */
const char *unpacker_problem(const struct unpacker *unpacker, size_t *offset);
