/* Reads perf.data, whether `qprof record` or `perf record` wrote it. */
#pragma once

#include "import/base/reader.h"

extern const struct reader perf_data_reader;
