/* The lines of a text file, in any of the forms in which people send one: with CRLF or CR, with
 * no-break spaces, or in the encoding that a byte order mark names. Its memory does not grow with
 * the file. */
#pragma once

#include "util/cursor.h"
#include "util/file.h"

/* A longer line comes in pieces. */
#define TEXT_STREAM_MAX_LINE (1 << 20)

struct text_stream;

/* Borrows `file`. */
struct text_stream *text_stream_create(const struct input_file *file);
void text_stream_destroy(struct text_stream *stream);

/* Gives the next line, without its end and the blanks before that. It lasts until the next call.
 * Returns false at the end. */
bool text_stream_next(struct text_stream *stream, struct cursor *line);

uint64_t text_stream_line_count(const struct text_stream *stream);
