/* The list of the input formats. */
#pragma once

#include "import/base/reader.h"

/* NULL if no reader knows the file. */
const struct reader *readers_find(const struct input_file *file);
/* For such a file: what it lacks, if it is nearly of one of the formats. Or NULL. */
const char *readers_find_flaw(const struct input_file *file);
