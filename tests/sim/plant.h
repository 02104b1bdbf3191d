/* Plays a game's faults. The game calls each of these in every frame, from a step. */
#pragma once

#include "game.h"

/* On the main thread, before the stage's own work. */
void plant_in_stage(struct game *game, struct actor *actor, int64_t frame, unsigned stage,
                    stack_id stack);
void plant_jobs(struct game *game, int64_t frame, unsigned stage);
void plant_in_rendering(struct game *game, struct actor *actor, int64_t frame, stack_id stack);
void plant_on_gpu(struct game *game, int64_t frame, struct gpu_work *work);
