/* The text of a setting, as a value. The locale has no say. Each returns false, and leaves the
 * value alone, unless all of the text makes sense. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* 1, true, on or yes, and their opposites, in either case. */
bool value_switch(const char *text, bool *value);
/* A decimal number that is not negative, times `unit`. */
bool value_number(const char *text, int64_t unit, int64_t *value);
/* A number of seconds, or one with ms, s, m, min or h after it. */
bool value_seconds(const char *text, int64_t *ns);
/* A number of bytes, or one with K, M, G or T after it, which go by 1,024 and may end in B or iB.
 */
bool value_bytes(const char *text, uint64_t *bytes);
