/* What really became of a simulated game, worked out without the analysis. */
#pragma once

#include "game.h"
#include "report/findings.h"

/* A fault can delay frames this far from its own, through the render thread and the GPU's queue. */
#define FAULT_FRAMES_BEFORE 2
#define FAULT_FRAMES_AFTER 4

struct effect {
    bool is_slow;   /* by the rule for a hitch */
    unsigned frame; /* the slowest; of a slowdown, the first */
    double ms, usual_ms;
};

/* A sleep that a thread ended, on the critical path of a frame. */
struct critical_sleep {
    thread_id thread;
    const struct true_wait *wait;
    int64_t ns; /* within that frame */
};

typedef VEC(struct critical_sleep) critical_sleep_list;

struct effect truth_of_hitch(const struct game *game, const struct fault *fault);
struct effect truth_of_slowdown(const struct game *game, const struct fault *fault);
/* A bit for each enum bound that is right. 0 if the game is too close to call. */
unsigned truth_of_bound(const struct game *game);
void truth_add_critical_sleeps(const struct game *game, critical_sleep_list *sleeps);
