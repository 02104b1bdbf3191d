/* When presents reached the display, from what the layer or the game was told, or else from the
 * game's present waits. */
#pragma once

#include "import/sideband/recording.h"

/* Zeroed if nothing is known. */
struct display {
    int64_t time_ns; /* 0 if it was discarded */
    uint32_t refresh_ns;
    enum display_source source;
};

struct displays {
    const struct recording *recording;
    struct map numbers; /* in `items` from 1, by swapchain and the present's call */
    VEC(struct display) items;
};

/* After recording_match(). */
void displays_init(struct displays *displays, const struct recording *recording);
void displays_finish(struct displays *displays);

/* One call may present to several swapchains. */
struct display displays_find(const struct displays *displays, const struct call *present,
                             uint64_t swapchain);
