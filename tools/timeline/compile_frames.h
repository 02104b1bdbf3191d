/* Gives compile time to what was compiled: a stack taken during one of the timeline's compiles
 * gets a made-up frame with that compile's name, between the caller and the driver. */
#pragma once

#include "timeline/timeline.h"

/* Call once, after profile_sort() and schedule_build(). */
void compile_frames_insert(struct timeline *timeline);
