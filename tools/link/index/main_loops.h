/* Finds the functions that a thread never leaves, such as the entry point of an engine's library.
 * All of the thread's work is done under them, so their names tell nothing about any of it. */
#pragma once

#include "link/index/lookup.h"
#include "link/index/pools.h"

/* Puts the function_key() of each in an empty map. */
void main_loops_find(struct map *loops, const struct lookup *lookup, const struct pools *pools,
                     struct functions *functions);
