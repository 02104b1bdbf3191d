/* Says what the launch and each loading screen waited for. */
#pragma once

#include "analysis/base/context.h"

/* Fills an empty list, for a process's main series. */
void startup_find(load_list *loads, struct analysis *analysis, const struct series *series);
