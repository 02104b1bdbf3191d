/* The ways in which the demo makes a frame slow. */
#pragma once

#include "decoder.h"
#include "renderer.h"
#include "worker.h"

/* What the stutters work with. Each makes what it needs the first time that it is prepared. */
struct stage {
    struct renderer *renderer;
    struct worker loader, outsider;
    struct decoder decoder;
    xcb_connection_t *compositor;
    int archive; /* 0 until it is made */
    double overdraw_per_ms;

    double ms;              /* how long this stutter is to be */
    struct draw_list extra; /* for the GPU to draw in this frame, if it has sprites */
};

struct stutter {
    const char *cause;
    const char *culprit;
    bool can_move; /* to the loader thread, for which the frame then waits */

    void (*prepare)(struct stage *stage); /* may be NULL */
    void (*run)(void *stage);
};

extern const struct stutter stutters[];
extern const unsigned stutter_count;

void stage_init(struct stage *stage, struct renderer *renderer);
void stage_finish(struct stage *stage);
