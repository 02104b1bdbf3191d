/* What else the path tells about a hitch whose cause and place are known: the pipeline or file, the
 * task, who waited, who had the CPU, and the state of the GPU's memory. */
#pragma once

#include "analysis/blame.h"

void circumstances_add(struct hitch *hitch, struct walker *walker, const struct path *path);
