/* Finds where a slowdown ends by its cause. The frame times alone cannot tell, since they also
 * change wherever another cause begins or ends. */
#pragma once

#include "analysis/base/context.h"

/* Moves the end of a slowdown that has its blame, if that is a function or another program. The
 * usual frames are those in [usual, usual_end). */
void slowdown_end_follow(struct slowdown *slowdown, const struct analysis *analysis,
                         const struct frame_row *usual, const struct frame_row *usual_end);
