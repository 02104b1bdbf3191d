/* Hitches that share a cause and a culprit. */
#pragma once

#include "analysis/attribution/hitches.h"

/* Fills an empty list, the costliest first. It borrows the hitches. */
void groups_build(group_list *groups, const hitch_list *hitches, struct strtab *strings);
