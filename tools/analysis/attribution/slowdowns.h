/* A series' slowdowns, each explained against the frames before it. */
#pragma once

#include "analysis/attribution/blame.h"

/* Fills an empty list, in order of time, with those that reach into the scope. */
void slowdowns_find(slowdown_list *slowdowns, struct blamer *blamer, const struct series *series);
