/* Works out what the page shows beyond the report, in a size that does not grow with the run. */
#pragma once

#include "analysis/base/context.h"
#include "report/overview.h"

/* Call it once the analysis has run. `opening` may be zeroed. */
void overview_init(struct overview *overview, struct analysis *analysis,
                   struct found_frame opening);
