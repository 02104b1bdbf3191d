/* Writes the timeline as a native Perfetto trace. Write errors are left on the stream. */
#pragma once

#include <stdio.h>

#include "timeline/timeline.h"

/* Returns how many events it wrote. */
uint64_t perfetto_export(const struct timeline *timeline, FILE *out);
