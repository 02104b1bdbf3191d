#include "game.h"

#include <math.h>

#include "util/time.h"

#define MOST_IN_FLIGHT 3

static double until_multiple_ms(const struct actor *actor, double period_ms)
{
    return period_ms > 0 ? period_ms - fmod((double)actor->now_ns / NS_PER_MS, period_ms) : 0;
}

static void update(struct game *game, unsigned frame)
{
    double noise_ms = game->noise_ms * rand_r(&game->seed) / RAND_MAX;

    game->extra_gpu_ms = game->extra_present_ms = 0;
    game->awaited = 0;
    act_run(game->main, 0.75 * game->cpu_ms + noise_ms, "main;update;physics");
    if (game->stutter && (game->every ? frame % game->every == 0 : frame == SLOW_FRAME))
        game->stutter(game);
    act_run(game->main, 0.25 * game->cpu_ms, "main;update;animate;lerp");
    if (game->limiter_ms > 0)
        act_sleep(game->main, until_multiple_ms(game->main, game->limiter_ms),
                  "main;limit_rate;nanosleep@libc.so.6", SLEEP_TIMER, "");
}

static slice_id draw(struct game *game, struct actor *actor)
{
    struct queue *queue = game->story->queue;
    slice_id batch = act_submit(actor, queue, game->gpu_ms, "scene", game->awaited);

    if (game->extra_gpu_ms > 0)
        batch = act_submit(actor, queue, game->extra_gpu_ms, "shadows", 0);
    act_present(actor, game->extra_present_ms + until_multiple_ms(actor, game->vsync_ms), batch);
    return batch;
}

struct story *game_play(struct game game)
{
    unsigned in_flight = game.in_flight ? game.in_flight : 2;
    slice_id batches[MOST_IN_FLIGHT] = {0};

    game.story = story_create(game.recorded, game.name ? game.name : "game");
    game.main = game.story->main;
    game.worker = story_actor(game.story, "loader");

    struct actor *presenter =
        game.has_present_thread ? story_actor(game.story, "presenter") : game.main;
    for (unsigned frame = 0; frame < (game.frames ? game.frames : GAME_FRAMES); frame++) {
        slice_id *batch = &batches[frame % in_flight];

        if (presenter == game.main)
            act_wait_fence(presenter, *batch);
        update(&game, frame);
        if (presenter != game.main) {
            act_await(game.main, presenter, presenter->now_ns);
            act_await(presenter, game.main, game.main->now_ns);
            act_wait_fence(presenter, *batch);
        }
        *batch = draw(&game, presenter);
    }
    return game.story;
}
