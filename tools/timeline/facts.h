/* What `qprof record` noted about a recording as a whole. */
#pragma once

#include "timeline/timeline.h"

/* Such as "jit", which only a recording with --jit has. Every recording has "qprof". */
bool facts_include(const struct timeline *timeline, const char *key);
/* Its value, or NULL if there is none. */
const char *facts_find(const struct timeline *timeline, const char *key);
