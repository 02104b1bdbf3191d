/* What threads and queues did around one frame, as finely as a screen can show it. */
#pragma once

#include "analysis/base/context.h"
#include "report/overview.h"

/* Needs the closeup's window and path. It gets a lane for all that is on the path, for each queue
 * that worked, and for the threads of the process that ran most. */
void lanes_add(struct closeup *closeup, struct analysis *analysis, process_id process);
