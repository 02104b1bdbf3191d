/* Reads the file that the layer writes for each process. */
#pragma once

#include "import/base/reader.h"

extern const struct reader sideband_reader;
