/* Why one side is slower. Its ordinary frames are set against the other side's, as a slowdown's are
 * against those before it. */
#pragma once

#include "analysis/base/context.h"
#include "report/comparison.h"

/* Of a comparison that has its trends. */
struct main_change main_change_find(const struct comparison *comparison,
                                    struct analysis *const analyses[2]);
