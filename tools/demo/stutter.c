#include "stutter.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#define PERIOD_FRAMES 60
#define NAVMESH_SIZE 256
#define NAVMESH_MS 40
#define SMOKE_PUFFS 120

static double thread_cpu_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static void rebuild_navmesh(struct draw_list *extra)
{
    static volatile unsigned cost[NAVMESH_SIZE][NAVMESH_SIZE];

    (void)extra;
    for (double end_ms = thread_cpu_ms() + NAVMESH_MS; thread_cpu_ms() < end_ms;) {
        for (unsigned y = 1; y < NAVMESH_SIZE; y++) {
            for (unsigned x = 1; x < NAVMESH_SIZE; x++) {
                unsigned left = cost[y][x - 1], above = cost[y - 1][x];
                cost[y][x] = (left < above ? left : above) + (x ^ y) % 7;
            }
        }
    }
}

/* Overdraw: each puff covers most of the window. */
static void add_smoke(struct draw_list *extra)
{
    static struct sprite puffs[SMOKE_PUFFS];

    for (unsigned i = 0; i < SMOKE_PUFFS; i++) {
        puffs[i] = (struct sprite){
            .x = 0.2f * cosf((float)i),
            .y = 0.2f * sinf((float)i),
            .radius = 0.9f,
            .colour = {0.5f, 0.5f, 0.5f, 0.01f},
        };
    }
    *extra = (struct draw_list){"smoke", puffs, SMOKE_PUFFS};
}

static const struct stutter stutters[] = {
    {"cpu", "rebuild_navmesh", rebuild_navmesh},
    {"gpu", "smoke", add_smoke},
};

const struct stutter *stutter_at(unsigned frame, unsigned seed)
{
    unsigned period = frame / PERIOD_FRAMES, state = seed + period;

    /* In the middle third of its period, so that ordinary frames surround it. */
    unsigned offset = PERIOD_FRAMES / 3 + (unsigned)rand_r(&state) % (PERIOD_FRAMES / 3);
    if (frame % PERIOD_FRAMES != offset)
        return NULL;
    return &stutters[period % (sizeof(stutters) / sizeof(stutters[0]))];
}
