/* Reads the notes that `qprof record` keeps beside perf.data. It goes before perf.data's reader,
 * which takes its names from them. */
#pragma once

#include "import/import.h"

extern const struct reader record_notes_reader;
