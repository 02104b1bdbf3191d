/* Appends protobuf fields to a buffer. A zeroed buffer is empty; free it with vec_finish(). */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "util/vec.h"

typedef VEC(uint8_t) pb_buffer;

/* Also for int32 and int64 fields, whose negative values are sign-extended to 64 bits. */
void pb_uint(pb_buffer *buffer, uint32_t field, uint64_t value);
void pb_fixed64(pb_buffer *buffer, uint32_t field, uint64_t value);
void pb_double(pb_buffer *buffer, uint32_t field, double value);
void pb_bytes(pb_buffer *buffer, uint32_t field, const void *bytes, size_t size);
/* A string field must be UTF-8, so other bytes become U+FFFD. */
void pb_string(pb_buffer *buffer, uint32_t field, const char *text);

/* A nested message: pass what pb_begin() returns to pb_end(), innermost first. */
size_t pb_begin(pb_buffer *buffer, uint32_t field);
void pb_end(pb_buffer *buffer, size_t start);
