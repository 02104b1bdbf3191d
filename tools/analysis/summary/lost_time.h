/* Sums what the hitches and slowdowns cost, by owner and by the advice that would mend them. */
#pragma once

#include "analysis/base/context.h"

void lost_time_sum(struct process_report *process, struct scope scope);
/* What a slowdown added to one of its frames, in ms. */
double lost_time_in_frame(const struct slowdown *slowdown, const struct frame_row *row);
