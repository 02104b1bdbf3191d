#include "flock.h"

#include <math.h>
#include <stdlib.h>

#define SPEED 0.006f
#define PULL 4e-4f
#define SWIRL 2e-4f
#define PUSH 2e-7f

void flock_init(struct flock *flock, unsigned seed)
{
    for (unsigned i = 0; i < FLOCK_SIZE; i++) {
        float hue = (float)i / FLOCK_SIZE;
        float angle = (float)rand_r(&seed) / (float)RAND_MAX * 2 * (float)M_PI;
        float distance = 0.1f + 0.7f * hue;

        flock->birds[i] = (struct sprite){
            .x = distance * cosf(angle),
            .y = distance * sinf(angle),
            .radius = 0.02f,
            .colour = {1 - 0.8f * hue, 0.7f, 0.2f + 0.8f * hue, 1},
        };
        flock->velocities[i].x = -SPEED * sinf(angle);
        flock->velocities[i].y = SPEED * cosf(angle);
    }
}

static void steer_bird(struct flock *flock, unsigned index)
{
    const struct sprite *bird = &flock->birds[index];
    float x = flock->velocities[index].x - PULL * bird->x - SWIRL * bird->y;
    float y = flock->velocities[index].y - PULL * bird->y + SWIRL * bird->x;

    for (unsigned i = 0; i < FLOCK_SIZE; i++) {
        float dx = bird->x - flock->birds[i].x, dy = bird->y - flock->birds[i].y;
        float push = PUSH / (dx * dx + dy * dy + 1e-4f);
        x += push * dx;
        y += push * dy;
    }
    float scale = SPEED / (hypotf(x, y) + 1e-9f);
    flock->velocities[index].x = x * scale;
    flock->velocities[index].y = y * scale;
}

void flock_simulate(struct flock *flock)
{
    for (unsigned i = 0; i < FLOCK_SIZE; i++)
        steer_bird(flock, i);
    for (unsigned i = 0; i < FLOCK_SIZE; i++) {
        flock->birds[i].x += flock->velocities[i].x;
        flock->birds[i].y += flock->velocities[i].y;
    }
}
