/* What a capture cannot tell, and how to get that next time. */
#pragma once

#include "analysis/base/context.h"

void caveats_find(struct analysis *analysis);
