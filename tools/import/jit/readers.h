/* The readers of jitdumps and perf maps, which hand their files to base/jit_files.h. */
#pragma once

#include "import/base/reader.h"

extern const struct reader jitdump_reader, perf_map_reader;
