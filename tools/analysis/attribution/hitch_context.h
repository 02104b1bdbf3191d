/* What else the path tells about a hitch whose cause and executor are known: the pipeline or file,
 * the task, who waited, who had the CPU, and the state of the GPU's memory. */
#pragma once

#include "analysis/attribution/blame.h"

void hitch_context_add(struct hitch *hitch, struct analysis *analysis, const struct path *path);
