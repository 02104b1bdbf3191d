/* The call stacks of a simulated game.
 *
 * Calls are written "Update;memcpy@c". After the @ is the first letter of a library in stacks.c,
 * and a function without one is the game's. */
#pragma once

#include "timeline/timeline.h"

#define GAME_NAME "game"

/* Where, at or under a function, its samples fall. */
enum leaves {
    LEAVES_NONE,
    LEAVES_WORK,   /* also in helpers that the whole game uses */
    LEAVES_SPIN,   /* a loop that waits for memory to change */
    LEAVES_CLOCK,  /* a loop that reads the clock */
    LEAVES_DRIVER, /* all over a shader compiler */
};

struct stacks {
    struct timeline *timeline;
    bool is_stripped;
    bool spins_yield; /* they call sched_yield(), and so are mostly in the kernel */
    struct map known;
};

void stacks_finish(struct stacks *stacks);

/* `calls` is remembered by its address, so it must be a constant. */
stack_id stacks_call(struct stacks *stacks, stack_id caller, const char *calls);
/* 0 for the kernel. */
stack_id stacks_draw_leaf(struct stacks *stacks, stack_id stack, enum leaves leaves,
                          uint64_t *dice);
/* What a recording calls that function of the game. */
string_id stacks_name(struct stacks *stacks, const char *function);
