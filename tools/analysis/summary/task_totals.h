/* Sums a process's ITT tasks. */
#pragma once

#include "analysis/base/context.h"

/* Fills an empty list with those that reach into the scope, the one with the most time first. */
void task_totals_find(task_list *tasks, const struct analysis *analysis, process_id process);
