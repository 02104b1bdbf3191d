/* Writes JSON to a stream, in any locale and from any text. Initialise one as {.out = stream}.
 * `key` names a member of an object, and is NULL in an array and for the outermost value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json_writer {
    FILE *out;
    unsigned indented_depth; /* items nested up to this deep get a line each; 0 for one line */
    bool in_html;            /* no text may end the script element */
    unsigned depth;
    bool has_items;
};

void json_begin_object(struct json_writer *json, const char *key);
void json_end_object(struct json_writer *json);
void json_begin_array(struct json_writer *json, const char *key);
void json_end_array(struct json_writer *json);

/* A NULL `text` is null. */
void json_string(struct json_writer *json, const char *key, const char *text);
void json_int(struct json_writer *json, const char *key, int64_t value);
void json_uint(struct json_writer *json, const char *key, uint64_t value);
/* With up to three decimals. What is not finite is null. */
void json_real(struct json_writer *json, const char *key, double value);
/* A number of thousandths, exactly. */
void json_thousandths(struct json_writer *json, const char *key, uint64_t value);
void json_bool(struct json_writer *json, const char *key, bool value);
void json_null(struct json_writer *json, const char *key);
