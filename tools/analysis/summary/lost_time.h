/* Sums what the hitches and slowdowns cost, by owner and by the advice that would mend them. */
#pragma once

#include "analysis/base/context.h"

void lost_time_sum(struct process_report *process, struct scope scope);
