/* What was wrong for the whole run, and so shows in no hitch. */
#pragma once

#include "analysis/summary/overheads.h"

/* Fills the report's `setup`, once it has its processes. */
void setup_find(struct analysis *analysis, const struct overheads *overheads);
/* Only the faults of the machine and the environment, which any recording's facts show. It adds
 * their texts to `strings`. */
void setup_check_facts(setup_list *faults, struct strtab *strings, const struct timeline *timeline);
