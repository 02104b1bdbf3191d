/* The frames that follow each other in one window, or in one ITT domain, and which are slow. */
#pragma once

#include "analysis/base/selection.h"
#include "link/index/lookup.h"
#include "report/frames.h"

/* Adds a process's series, the longest first. ITT's frames count only where nothing presents. */
void series_list_build(series_list *list, const struct lookup *lookup, struct scope scope,
                       process_id process);
/* Works out the statistics of its `rows` anew. */
void series_summarise(struct series *series);
