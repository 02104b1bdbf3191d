/* Reads Wine's or Proton's debug log: waits, signals, file reads and names. */
#pragma once

#include "import/base/reader.h"
#include "util/cursor.h"

extern const struct reader wine_log_reader;

/* Of a line that is not one of Wine's timed ones: the part that the reader uses, if any. */
struct cursor wine_log_used_part(struct cursor text);
