/* Gives frames to the processes that have none, where their GPU work repeats. */
#pragma once

#include "timeline/timeline.h"

/* Call it once all inputs are read, since any of them may bring real frames. */
void inferred_frames_add(struct timeline *timeline);
