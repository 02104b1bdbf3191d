/* Writes a timeline's slices, arrows and counters in Chrome's Trace Event Format, an event a line.
 * The format has no place for thread states, and samples appear only as `sample` slices. */
#pragma once

#include <stdio.h>

#include "timeline/timeline.h"

/* Returns how many events it wrote. */
uint64_t chrome_json_export(const struct timeline *timeline, FILE *out);
