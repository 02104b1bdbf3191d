/* Reads Wine's or Proton's debug log: waits, signals, file reads and names. */
#pragma once

#include "import/import.h"

extern const struct reader wine_log_reader;
