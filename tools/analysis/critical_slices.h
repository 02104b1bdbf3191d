/* Adds each frame's critical path, and each hitch, to the report's timeline as slices. */
#pragma once

#include "analysis/report.h"

void critical_slices_add(struct report *report);
