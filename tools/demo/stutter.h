/* Slow frames of known cause. The kinds take turns, about one frame in sixty. */
#pragma once

#include "renderer.h"

struct stutter {
    const char *cause;   /* cpu or gpu */
    const char *culprit; /* the function or the label in which the time goes */

    /* Does its work, or fills in more for the GPU to draw. */
    void (*run)(struct draw_list *extra);
};

/* NULL for an ordinary frame. */
const struct stutter *stutter_at(unsigned frame, unsigned seed);
