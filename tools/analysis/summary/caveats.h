/* What a capture cannot tell, and how to get that next time. */
#pragma once

#include "analysis/base/context.h"

void caveats_find(struct analysis *analysis);
/* Gives a finding those of the report's caveats that could change it. */
void caveats_add_to_finding(struct finding *finding, struct analysis *analysis);
