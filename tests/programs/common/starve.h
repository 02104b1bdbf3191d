/* Makes the layer's own allocations fail, and nobody else's. Add starve.c to the program. */
#pragma once

enum starve {
    STARVE_NOTHING,
    STARVE_CALLOC,  /* its objects */
    STARVE_REALLOC, /* its growable arrays */
};

/* For the calling thread, until the next call. */
void starve_layer(enum starve what);
