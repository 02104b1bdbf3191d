/* Which hitches and freezes one side has more of, beyond chance. */
#pragma once

#include "report/comparison.h"

/* Call once the comparison has its metrics and costs. Adds to its trend and its regression. */
void hitch_changes_find(struct comparison *comparison);
