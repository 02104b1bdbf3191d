/* The frame limiters of simulated games. Vsync is the GPU's. */
#pragma once

#include "game.h"

/* Waits until the next frame is due, if the engine has a limiter. */
void then_limit_rate(struct actor *actor, struct game *game, stack_id stack);
