#include "game.h"

#include "bystanders.h"
#include "chance.h"
#include "limiter.h"
#include "plant.h"

static double noisy(struct game *game, double ms)
{
    return ms * game->load * chance_noise(&game->machine.dice, game->engine.noise);
}

static void then_use_world(struct actor *actor, struct game *game, stack_id stack, double ms)
{
    stack = actor_call(actor, stack, "World::Access");
    then_lock(actor, &game->world, stack);
    then_work(actor, noisy(game, ms), stack);
    then_unlock(actor, &game->world);
}

/* Threads stop here while the collector runs. */
static void safepoint(struct actor *actor, const struct op *op)
{
    struct service *collector = &((struct game *)op->object)->collector;

    if (collector->done.value < collector->asked.value)
        then_await(actor, &collector->done, collector->asked.value,
                   actor_call(actor, op->stack, "Runtime::Checkpoint"), WAIT_CONDITION);
}

static void run_job(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;
    stack_id stack = actor_call(actor, op->stack, op->text);

    safepoint(actor, op);
    then_work(actor, noisy(game, op->ms), stack);
    if (game->engine.jobs_lock && chance_of(&game->machine.dice, 0.25))
        then_use_world(actor, game, stack, 0.004);
}

static void run_task(struct actor *actor, const struct op *op)
{
    then_work(actor, op->ms, actor_call(actor, op->stack, op->text));
}

static void load_asset(struct actor *actor, const struct op *op)
{
    stack_id stack = actor_call(actor, op->stack, "Asset::Load");

    then_read(actor, op->ms, stack, "/opt/game/data/textures.pak");
    then_work(actor, op->ms, actor_call(actor, stack, "Texture::Decode"));
}

static void update_streams(struct actor *actor, const struct op *op)
{
    stack_id stack = actor_call(actor, op->stack, "Streamer::Prioritise");

    then_work(actor, op->ms, stack);
    then_use_world(actor, op->object, actor_call(actor, op->stack, COMMIT_FUNCTION), 0.02);
}

static void start_background_work(struct actor *actor, struct game *game)
{
    const struct engine *engine = &game->engine;
    uint64_t *dice = &game->machine.dice;

    if (chance_of(dice, 0.06))
        service_ask(&game->loader, actor, (struct op){load_asset, .ms = chance_scale(dice, 1, 15)});
    if (chance_of(dice, 0.3))
        service_ask(&game->streamer, actor,
                    (struct op){update_streams, .ms = noisy(game, 0.2), .object = game});
    if (engine->has_background_jobs && chance_of(dice, 0.1))
        job_system_run_in_background(
            &game->jobs, actor,
            (struct op){run_task, .ms = engine_frame_ms(engine) * chance_between(dice, 1, 4),
                        .text = "NavMesh::Build"});
    if (engine->has_task_threads && chance_of(dice, 0.15))
        machine_spawn(&game->machine, actor, GAME_NAME,
                      (struct op){run_task, actor_entry(actor, TASK_ENTRY),
                                  chance_scale(dice, 0.2, 8), .text = "Stats::Upload"});
}

static void submit_frame(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;

    then_submit_and_present(actor, &game->gpu, op->value,
                            actor_call(actor, op->stack, "Device::Flush"));
}

static void record_gpu_work(struct game *game, int64_t frame)
{
    struct gpu_work work = {
        {{"Shadows", 0.2}, {"Geometry", 0.35}, {"Lighting", 0.3}, {"Post", 0.15}}, 4};

    for (unsigned i = 0; i < work.label_count; i++)
        work.labels[i].ms *=
            game->engine.gpu_ms * chance_noise(&game->machine.dice, game->engine.noise / 3);
    plant_on_gpu(game, frame, &work);
    vec_push(&game->gpu.work, work);
}

static void ask_submit_thread(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;

    service_ask(&game->submit, actor,
                (struct op){submit_frame, .object = game, .value = op->value});
}

static void render_frame(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;
    const struct engine *engine = &game->engine;
    stack_id stack = actor_call(actor, op->stack, "Renderer::Draw");

    safepoint(actor, op);
    then_work(actor, noisy(game, 0.3 * engine->render_ms),
              actor_call(actor, stack, "Renderer::SortItems"));
    /* Acquire and present must not use the swapchain at once. */
    if (engine->has_submit_thread)
        then_await(actor, &game->submit.done, op->value, actor_call(actor, stack, "Device::Drain"),
                   engine->wait_style);
    then_begin_frame(actor, &game->gpu, op->value, actor_call(actor, stack, "Device::Begin"));
    then_work(actor, noisy(game, 0.7 * engine->render_ms),
              actor_call(actor, stack, RECORD_FUNCTION));
    plant_in_rendering(game, actor, op->value, stack);
    record_gpu_work(game, op->value);
    actor_then(actor, (struct op){engine->has_submit_thread ? ask_submit_thread : submit_frame,
                                  stack, .object = game, .value = op->value});
}

static void ask_render_thread(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;

    service_ask(&game->render, actor,
                (struct op){render_frame, .object = game, .value = op->value});
}

/* Here and below, `value` is the frame and `style` is the stage. */
static void fork_jobs(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;
    const struct stage *stage = &game->engine.stages[op->style];
    unsigned planted_at = chance_below(&game->machine.dice, stage->job_count);

    for (unsigned i = 0; i < stage->job_count; i++) {
        if (i == planted_at)
            plant_jobs(game, op->value, op->style);
        job_system_add(&game->jobs, (struct op){run_job, .ms = stage->job_ms, .object = game,
                                                .text = stage->job});
    }
    job_system_fork_and_join(&game->jobs, actor, op->stack);
}

static void play_stage(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;
    const struct stage *stage = &game->engine.stages[op->style];
    struct op next = *op;

    next.stack = actor_call(actor, op->stack, stage->system);
    next.step = fork_jobs;
    plant_in_stage(game, actor, op->value, op->style, next.stack);
    then_work(actor, noisy(game, stage->serial_ms), actor_call(actor, next.stack, stage->function));
    then_use_world(actor, game, next.stack, 0.02);
    actor_then(actor, next);
}

static void play_frame(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;
    const struct engine *engine = &game->engine;
    struct op next = {.stack = op->stack, .object = game, .value = op->value};

    game->machine.is_stopped = game->timeline.graphics.frames.count >= game->frame_count;
    game->load = chance_noise(&game->machine.dice, engine->frame_noise);
    start_background_work(actor, game);
    then_work(actor, noisy(game, 0.05), actor_call(actor, op->stack, "Input::Pump;PollJoysticks"));
    next.step = play_stage;
    for (next.style = 0; next.style < engine->stage_count; next.style++)
        actor_then(actor, next);
    if (engine->has_render_thread)
        then_await(actor, &game->render.done, op->value,
                   actor_call(actor, op->stack, "Renderer::Sync"), engine->wait_style);
    next.step = engine->has_render_thread ? ask_render_thread : render_frame;
    actor_then(actor, next);
    then_limit_rate(actor, game, actor_call(actor, op->stack, "Core::EndFrame"));
    next.step = play_frame;
    next.value++;
    actor_then(actor, next);
}

static void start(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;
    const struct engine *engine = &game->engine;
    enum wait_style style = engine->wait_style;
    stack_id stack = actor_call(
        actor, 0, "_start;__libc_start_main@c;__libc_start_call_main@c;main;Core::Run;Core::Tick");

    gpu_start(&game->gpu, engine, &game->machine);
    job_system_start(&game->jobs, engine, actor);
    if (engine->has_render_thread)
        service_start(&game->render, actor, "Render", "Thread::Main;Renderer::Run", style);
    if (engine->has_submit_thread)
        service_start(&game->submit, actor, "Submit", "Thread::Main;Device::Run", style);
    if (engine->has_collector)
        service_start(&game->collector, actor, "Collector", "Runtime::Main", WAIT_CONDITION);
    service_start(&game->loader, actor, "Loader", "Thread::Main;Loader::Run", style);
    service_start(&game->streamer, actor, "Streamer", "Thread::Main;Streamer::Run", style);
    bystanders_start(engine, actor);
    actor_then(actor, (struct op){play_frame, stack, .object = game});
}

static void plan(struct game *game, struct game_options options, uint64_t *dice)
{
    game->seed = options.seed;
    game->kind = game_kind(options.seed);
    game->engine = engine_draw(dice, (struct engine_wishes){
                                         .workers = options.workers,
                                         .has_collector = game->kind == KIND_COLLECTOR,
                                         .has_no_slack = game->kind == KIND_CREEP,
                                     });
    game->frame_count = faults_plan(&game->faults, game->kind, &game->engine, dice);
    if (options.frames)
        game->frame_count = options.frames;
}

struct game *game_create(struct game_options options)
{
    struct game *game = xcalloc(1, sizeof(*game));
    const struct engine *engine = &game->engine;
    uint64_t dice = options.seed;

    plan(game, options, &dice);
    timeline_init(&game->timeline);
    game->timeline.schedule.has_wakers = options.has_wakers;
    game->stacks = (struct stacks){&game->timeline, engine->is_stripped, engine->spins_yield};
    game->recorder = (struct recorder){
        .timeline = &game->timeline,
        .stacks = &game->stacks,
        .dice = ~dice,
        .sample_period_ns = NS_PER_S / engine->sample_hz,
        .losses_per_s = engine->loses_events ? 1 : 0,
        .worker_readings = (engine->cpus + 1) / 2,
    };
    game->machine =
        (struct machine){&game->recorder,  dice,           engine->cpus, engine->wake_latency_ms,
                         MACHINE_START_NS, options.without};
    machine_spawn(&game->machine, NULL, GAME_NAME, (struct op){start, .object = game});
    machine_play(&game->machine);
    gpu_stop(&game->gpu);
    recorder_stop(&game->recorder, game->machine.now_ns);
    return game;
}

void game_destroy(struct game *game)
{
    struct service *services[] = {&game->render, &game->submit, &game->loader, &game->streamer,
                                  &game->collector};

    for (size_t i = 0; i < ARRAY_SIZE(services); i++)
        service_finish(services[i]);
    wait_queue_finish(&game->world.waiters);
    wait_queue_finish(&game->tasks_done.waiters);
    job_system_finish(&game->jobs);
    gpu_finish(&game->gpu);
    machine_finish(&game->machine);
    recorder_finish(&game->recorder);
    stacks_finish(&game->stacks);
    timeline_finish(&game->timeline);
    vec_finish(&game->faults);
    free(game);
}
