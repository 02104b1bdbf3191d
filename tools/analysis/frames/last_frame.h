/* What follows a process's last frame. */
#pragma once

#include "analysis/base/selection.h"
#include "link/index/lookup.h"
#include "util/time.h"

#define LEAST_FREEZE_NS NS_PER_S

/* NULL if it has none. */
const struct frame *last_frame(const struct lookup *lookup, process_id process);
/* When the process was seen to be frozen, if that overlaps the scope. Otherwise it is zeroed. */
struct span freeze_span(const struct lookup *lookup, struct scope scope, process_id process);
