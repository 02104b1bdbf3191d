/* The processes that Wine and Proton run beside every game. */
#pragma once

#include <stdbool.h>

/* Takes the program's file name. wineserver is not one of them: a game waits for it. */
bool wine_is_helper(const char *name);
