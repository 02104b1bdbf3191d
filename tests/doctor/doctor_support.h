/* What the tests of `qprof doctor` share. */
#pragma once

#include "record/sampling.h"

/* Runs doctor with `command`'s settings, after the words of its `argv` if it has any. Checks the
 * status, and that each problem has a command. Returns the output. */
const char *doctor(struct command command, int status);

/* The command that follows the finding that holds `finding`. */
const char *mend_of(const char *output, const char *finding);

/* The text from the start of the line that holds `part`. */
const char *line_of(const char *output, const char *part);
