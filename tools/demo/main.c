/* qprof-demo: a small game to try qprof on. It prints the frames that it makes slow, and why. */
#include "bystanders.h"
#include "check.h"
#include "flock.h"
#include "options.h"

#include <stdio.h>
#include <string.h>

/* What the game hands over to be drawn. */
struct scene {
    struct renderer *renderer;
    struct sprite birds[FLOCK_SIZE];
    struct draw_list extra;
    const char *screenshot;
};

struct game {
    struct options options;
    struct flock flock;
    struct renderer renderer;
    struct stage stage;
    struct scene scene;
    struct worker render_thread;
    struct bystanders bystanders;
};

static void draw_scene(void *data)
{
    const struct scene *scene = data;
    const struct draw_list lists[] = {{"flock", scene->birds, FLOCK_SIZE, 0}, scene->extra};

    renderer_draw(scene->renderer, lists, scene->extra.count ? 2 : 1, scene->screenshot);
}

static void wait_and_draw(void *data)
{
    renderer_wait(((struct scene *)data)->renderer);
    draw_scene(data);
}

static void play_cue(struct stage *stage, struct cue cue, unsigned frame)
{
    printf("frame %u: %s, %s, %.0f ms%s\n", frame, cue.stutter->cause, cue.stutter->culprit, cue.ms,
           cue.on_loader ? ", on the loader thread" : "");
    fflush(stdout);
    worker_wait(&stage->outsider);
    stage->ms = cue.ms;
    if (cue.on_loader) {
        worker_post(&stage->loader, cue.stutter->run, stage);
        worker_wait(&stage->loader);
    } else {
        cue.stutter->run(stage);
    }
}

static void play_frame(struct game *game, unsigned frame)
{
    const struct options *options = &game->options;
    struct cue cue = plan_cue(&options->plan, frame);
    struct scene *scene = &game->scene;

    if (!options->has_render_thread)
        renderer_wait(&game->renderer);
    flock_simulate(&game->flock);
    game->stage.extra.count = 0;
    if (cue.stutter)
        play_cue(&game->stage, cue, frame);

    if (options->has_render_thread)
        worker_wait(&game->render_thread);
    memcpy(scene->birds, game->flock.birds, sizeof(scene->birds));
    scene->extra = game->stage.extra;
    scene->screenshot = frame + 1 == options->frames ? options->screenshot : NULL;
    if (options->has_render_thread)
        worker_post(&game->render_thread, wait_and_draw, scene);
    else
        draw_scene(scene);
}

static void game_init(struct game *game)
{
    const struct options *options = &game->options;
    const struct plan *plan = &options->plan;

    flock_init(&game->flock, plan->seed);
    renderer_init(&game->renderer, options->in_flight);
    game->scene.renderer = &game->renderer;
    stage_init(&game->stage, &game->renderer);
    for (unsigned i = 0; i < plan->kind_count && i <= options->frames / plan->period_frames; i++) {
        if (plan->kinds[i]->prepare)
            plan->kinds[i]->prepare(&game->stage);
    }
    if (options->has_render_thread)
        worker_init(&game->render_thread, "render");
    if (options->has_bystanders)
        bystanders_init(&game->bystanders);
}

static void game_finish(struct game *game)
{
    if (game->options.has_render_thread)
        worker_finish(&game->render_thread);
    if (game->options.has_bystanders)
        bystanders_finish(&game->bystanders);
    stage_finish(&game->stage);
    renderer_finish(&game->renderer);
}

int main(int argc, char **argv)
{
    static struct game game;

    program_invocation_name = program_invocation_short_name;
    game.options = options_parse(argc, argv);
    game_init(&game);
    for (unsigned frame = 0; frame < game.options.frames; frame++)
        play_frame(&game, frame);
    game_finish(&game);
    return EXIT_SUCCESS;
}
