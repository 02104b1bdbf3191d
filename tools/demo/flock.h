/* The game: birds that circle and keep apart. A step takes the same work in every frame, and
 * depends on nothing but the seed and the steps before it. */
#pragma once

#include "sprite.h"

#define FLOCK_SIZE 700

struct flock {
    struct sprite birds[FLOCK_SIZE];
    struct {
        float x, y;
    } velocities[FLOCK_SIZE];
};

void flock_init(struct flock *flock, unsigned seed);
void flock_simulate(struct flock *flock);
