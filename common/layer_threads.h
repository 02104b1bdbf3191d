/* Tells the threads that the layer starts from the game's own. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool layer_thread_has_name(const char *name)
{
    return !strcmp(name, "qprof-writer") || !strcmp(name, "qprof-gpu") ||
           !strcmp(name, "qprof-display");
}
