/* A frame loop, told as a story. */
#pragma once

#include "story.h"

#define GAME_FRAMES 120
#define SLOW_FRAME 60

struct game {
    enum recorded recorded;
    bool has_present_thread;
    const char *name;   /* "game" if NULL */
    unsigned frames;    /* GAME_FRAMES if 0 */
    unsigned in_flight; /* 2 if 0 */
    double cpu_ms, gpu_ms;
    double vsync_ms, limiter_ms; /* a present, or a sleep, lasts until the next multiple */
    double noise_ms;             /* at most this is added to each frame's CPU time */
    unsigned seed;

    /* Called in SLOW_FRAME, or else in every frame that is a multiple of `every`. */
    unsigned every;
    void (*stutter)(struct game *game);

    /* For the stutter. */
    struct story *story;
    struct actor *main, *worker;
    double extra_gpu_ms, extra_present_ms;
    slice_id awaited; /* by this frame's batch */
};

/* Plays it. The story is left for the caller to add to, and to tell. */
struct story *game_play(struct game game);

static inline const struct process_report *game_report(struct game game)
{
    return story_tell(game_play(game));
}
