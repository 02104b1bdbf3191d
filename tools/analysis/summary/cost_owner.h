/* Whose a piece of a critical path is. */
#pragma once

#include "analysis/base/context.h"

enum owner cost_owner(struct analysis *analysis, const struct cost *cost);
/* The blame for an item of a ranking of `costs`. It has no row, and no times but its own. */
struct hitch cost_blame(struct analysis *analysis, const struct costs *costs,
                        const struct ranked *item);
