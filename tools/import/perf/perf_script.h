/* Reads the samples in the text that `perf script` prints, with the names that perf gave them. */
#pragma once

#include "import/base/reader.h"

extern const struct reader perf_script_reader;
