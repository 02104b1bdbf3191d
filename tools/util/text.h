/* Users' text is any bytes. These keep it plain text in what qprof writes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define TEXT_REPLACEMENT "\xef\xbf\xbd" /* U+FFFD */

/* The length of the valid UTF-8 character that starts a NUL-terminated text, or 0 if none does. */
size_t text_char_size(const char *text);
/* Encodes a character as UTF-8, in up to four bytes, and returns how many. */
size_t text_put_char(uint8_t *out, uint32_t code);

/* Writes control characters and bytes that are not UTF-8 as \xNN. */
void text_print_terminal(FILE *out, const char *text);
/* Writes a quoted JSON string, with U+FFFD for bytes that are not UTF-8. */
void text_print_json(FILE *out, const char *text, bool escape_markup);

/* "1,204", in any locale: text_count(n).text lasts until the end of the statement. */
struct text_count {
    char text[28];
};
struct text_count text_count(uint64_t count);
