/* Lines for a person to read. On a terminal they get colour, unless NO_COLOR is set, and are
 * wrapped. Elsewhere each stays one plain line, for grep. All text is escaped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_BAD,
    STYLE_GOOD,
};

struct terminal {
    FILE *out; /* NULL to only count lines */
    bool has_colour;
    size_t width;  /* 0 for no limit */
    size_t height; /* of the first screen; 0 for no limit */
    size_t line, column, indent;
};

struct terminal terminal_for(FILE *out);

void terminal_print(struct terminal *terminal, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Pads the line to `column`, under which it then wraps. */
void terminal_tab(struct terminal *terminal, size_t column);
/* Begins a line with a label in the margin. */
void terminal_label(struct terminal *terminal, const char *label);
void terminal_end_line(struct terminal *terminal);
