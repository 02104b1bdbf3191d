/* Reads the notes that `qprof record` keeps beside perf.data. */
#pragma once

#include "import/base/reader.h"

extern const struct reader record_notes_reader;
