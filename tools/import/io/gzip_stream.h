/* Inflates a gzip file. libarchive's own filter will not do for the format that captures are sent
 * in: it never checks the CRC, and of a file that is cut off it drops the last 64 KiB. */
#pragma once

#include <isa-l/igzip_lib.h>

#include "util/cursor.h"

struct gzip_stream {
    struct cursor in;
    const char *problem; /* NULL, or why it ended early */
    struct inflate_state state;
};

bool gzip_recognises(struct cursor bytes);

/* Borrows the bytes, and needs no finishing. */
void gzip_stream_init(struct gzip_stream *stream, struct cursor bytes);
/* Returns how much of `out` it filled, which is 0 only at the end. */
size_t gzip_stream_read(struct gzip_stream *stream, void *out, uint32_t size);
