/* A frame that never ended: the program died, or recording stopped, long after its last present. */
#pragma once

#include "analysis/critical_path/rankings.h"

void freeze_find(struct freeze *freeze, struct analysis *analysis, process_id process);
