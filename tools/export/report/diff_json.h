/* Writes a comparison as json/diff.schema.json describes it. */
#pragma once

#include <stdio.h>

#include "report/comparison.h"

void diff_json_write(FILE *out, const struct comparison *comparison, const char *const names[2]);
