/* Writes a comparison for a terminal. */
#pragma once

#include <stdio.h>

#include "report/comparison.h"

void diff_text_write(FILE *out, const struct comparison *comparison, const char *const names[2]);
