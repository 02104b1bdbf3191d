/* Ranks all that was found in a process by what a player notices. */
#pragma once

#include "analysis/base/context.h"

/* Needs the report's setup faults and caveats. */
void headlines_find(struct process_report *process, struct analysis *analysis);
