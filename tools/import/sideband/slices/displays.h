/* When presents reached the display, from the present timing that the game read, or else from its
 * present waits. */
#pragma once

#include "import/sideband/recording.h"

struct displays {
    const struct recording *recording;
    struct map numbers; /* in `times_ns` from 1, by swapchain and the present's call */
    VEC(int64_t) times_ns;
};

/* After recording_match(). */
void displays_init(struct displays *displays, const struct recording *recording);
void displays_finish(struct displays *displays);

/* 0 if it is not known. One call may present to several swapchains. */
int64_t displays_find(const struct displays *displays, const struct call *present,
                      uint64_t swapchain);
