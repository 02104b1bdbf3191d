/* A perf.data that perf wrote, or that is still being recorded, leads to its functions' names by
 * the paths of its binaries. A copy has lost those paths, so the names are sent with it. */
#pragma once

#include "import/sources.h"

#define CODE_NAMES_FILE "names.notes"

/* Adds a notes file of that name, if the sources need one. Prints why it failed. */
bool code_names_add(struct sources *sources);
