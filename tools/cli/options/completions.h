/* The commands' tables, as each shell's completion script. */
#pragma once

#include "cli/options/command.h"

void completions_write_bash(FILE *out);
void completions_write_zsh(FILE *out);
void completions_write_fish(FILE *out);

/* What a shell is told to complete each kind of value with. */
struct completers {
    const char *file, *folder, *pid, *nothing;
    const char *before_words, *after_words; /* around a list with spaces between */
};

/* `value` is an option's `argument` or a command's `operand`. */
void completions_write_value(FILE *out, const struct completers *completers, const char *value);

/* Writes `text` for the inside of single quotes. A quote becomes `quote`, and the characters in
 * `special` get a backslash. */
void completions_write_quoted(FILE *out, const char *text, const char *quote, const char *special);
