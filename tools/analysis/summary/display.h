/* What the player saw of a series of frames, where display times are known. */
#pragma once

#include "analysis/base/context.h"

/* Fills `series->display`. Call it before anything reads which frames were slow: a frame that only
 * fell between two refreshes stops being one. */
void display_summarise(struct series *series, const struct lookup *lookup);
