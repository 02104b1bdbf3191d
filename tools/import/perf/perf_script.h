/* Reads the samples in the text that `perf script` prints, with the names that perf gave them. */
#pragma once

#include "import/base/reader.h"

extern const struct reader perf_script_reader;

/* For text that the reader does not recognise: the fields that it lacks if it is perf's, or NULL.
 */
const char *perf_script_flaw(const struct input_file *file);
