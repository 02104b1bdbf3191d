/* The processes that Wine and Proton run beside every game. */
#pragma once

#include "timeline/timeline.h"

/* Takes the program's file name. wineserver is not one of them: a game waits for it. */
bool wine_is_helper(const char *name);

/* By process: whether it has a helper's name and presents nothing. The caller frees it. */
bool *wine_helpers_find(const struct timeline *timeline);
