#include "engine.h"

#include "chance.h"

static const struct stage vocabulary[] = {
    {"Physics::Step", "Broadphase::Update", "Island::Solve"},
    {"Animation::Update", "Graph::Evaluate", "Pose::Blend"},
    {"Core::UpdateWorld", "Core::RunScripts", "Core::TickEntities"},
    {"Scene::Prepare", "Octree::Refit", "Frustum::Cull"},
    {"Crowd::Think", "Blackboard::Sync", "Agent::Steer"},
    {"Effects::Advance", "Emitter::CountTicks", "Particles::Integrate"},
    {"Level::Simulate", "Waiter::ServeTables", "Spinner::Rotate"},
};

const char *pacing_name(enum pacing pacing)
{
    static const char *const names[] = {
#define X(id, name) name,
        PACINGS(X)
#undef X
    };

    return names[pacing];
}

unsigned engine_width(const struct engine *engine)
{
    return MIN(engine->workers + engine->main_helps, engine->cpus - engine->main_spins);
}

double engine_frame_ms(const struct engine *engine)
{
    return engine->pacing ? engine->period_ms : MAX(engine->cpu_ms, engine->gpu_ms);
}

static void draw_machine(struct engine *engine, uint64_t *dice, bool is_large)
{
    static const unsigned cpus[] = {4, 4, 6, 8, 8, 8, 12, 12, 16, 16, 16, 16, 24, 32, 64};

    engine->cpus = is_large ? MACHINE_MAX_CPUS : chance_pick(dice, cpus);
    engine->wake_latency_ms = chance_scale(dice, 0.008, 0.08);
    engine->sample_hz = engine->cpus < 15 || chance_of(dice, 0.25) ? 1000 : 500;
    engine->loses_events = chance_of(dice, 0.15);
    engine->is_stripped = chance_of(dice, 0.3);
}

static void draw_threads(struct engine *engine, uint64_t *dice)
{
    static const enum wait_style styles[] = {WAIT_CONDITION, WAIT_CONDITION, WAIT_SEMAPHORE,
                                             WAIT_TIMED};
    unsigned cpus = engine->cpus;
    const unsigned workers[] = {cpus - 1, cpus - 1, cpus - 2, cpus - 2,
                                cpus / 2, 2,        cpus,     cpus * 3 / 2};

    engine->workers = chance_pick(dice, workers);
    engine->workers = MIN(engine->workers, 63);
    engine->steals = chance_of(dice, 0.5);
    engine->main_helps = chance_of(dice, 0.4);
    engine->main_spins = chance_of(dice, 0.3);
    engine->jobs_lock = chance_of(dice, 0.3);
    engine->has_background_jobs = engine->workers >= 5 && chance_of(dice, 0.5);
    engine->worker_spin_ms = chance_of(dice, 0.5) ? chance_scale(dice, 0.02, 1) : 0;
    engine->wait_style = chance_pick(dice, styles);
    engine->has_render_thread = chance_of(dice, 0.6);
    engine->has_submit_thread = chance_of(dice, 0.35);
    engine->has_collector = chance_of(dice, 0.2);
    engine->has_task_threads = chance_of(dice, 0.2);
    engine->has_audio = chance_of(dice, 0.8);
    engine->has_network = chance_of(dice, 0.5);
    engine->has_busy_thread = chance_of(dice, 0.25);
}

static void draw_load(struct engine *engine, uint64_t *dice, bool has_no_slack)
{
    static const double rates[] = {60, 60, 60, 90, 120, 144};

    engine->in_flight = (unsigned)dice_roll(dice, has_no_slack ? 2 : 1, 3);
    if (!has_no_slack && chance_of(dice, 0.55)) {
        engine->pacing = (enum pacing)dice_roll(dice, 1, PACING_COUNT - 1);
        engine->period_ms = 1000 / chance_pick(dice, rates);
        engine->cpu_ms = engine->period_ms * chance_between(dice, 0.3, 0.65);
        engine->gpu_ms = engine->period_ms * chance_between(dice, 0.25, 0.6);
    } else if (chance_of(dice, 0.6)) {
        engine->cpu_ms = chance_scale(dice, 4, 16);
        engine->gpu_ms = engine->cpu_ms * chance_between(dice, 0.3, 0.7);
    } else {
        engine->gpu_ms = chance_scale(dice, 6, 18);
        engine->cpu_ms = engine->gpu_ms * chance_between(dice, 0.3, 0.6);
    }
    engine->render_ms =
        engine->cpu_ms * chance_between(dice, 0.15, engine->has_render_thread ? 0.7 : 0.35);
    engine->noise = chance_between(dice, 0.04, 0.2);
    engine->frame_noise = chance_scale(dice, 0.01, engine->pacing ? 0.12 : 0.06);
}

static void draw_stages(struct engine *engine, uint64_t *dice)
{
    unsigned first = chance_below(dice, ARRAY_SIZE(vocabulary));
    double ms = engine->cpu_ms - (engine->has_render_thread ? 0 : engine->render_ms);

    engine->stage_count = 1 + chance_below(dice, ENGINE_MAX_STAGES);
    ms /= engine->stage_count;
    for (unsigned i = 0; i < engine->stage_count; i++) {
        struct stage *stage = &engine->stages[i];
        double rounds = chance_between(dice, 0.6, 4);

        *stage = vocabulary[(first + i) % ARRAY_SIZE(vocabulary)];
        stage->serial_ms = ms * chance_between(dice, 0.25, 0.65);
        stage->job_count = (unsigned)ceil(rounds * engine_width(engine));
        stage->job_ms = 0.8 * (ms - stage->serial_ms) / ceil(rounds);
    }
}

struct engine engine_draw(uint64_t *dice, struct engine_wishes wishes)
{
    struct engine engine = {0};

    draw_machine(&engine, dice, wishes.workers);
    draw_threads(&engine, dice);
    engine.has_collector |= wishes.has_collector;
    if (wishes.workers)
        engine.workers = wishes.workers;
    draw_load(&engine, dice, wishes.has_no_slack);
    draw_stages(&engine, dice);
    engine.spins_yield = chance_of(dice, 0.25);
    engine.has_display_times = chance_of(dice, 0.5);
    /* Each of so many workers is to have a job. */
    for (unsigned i = 0; i < engine.stage_count; i++)
        engine.stages[i].job_count = MAX(engine.stages[i].job_count, wishes.workers);
    return engine;
}

void engine_print(const struct engine *engine, FILE *out)
{
    const struct {
        bool has;
        const char *name;
    } traits[] = {
        {engine->steals, "stealing"},
        {engine->worker_spin_ms > 0, "workers spin"},
        {engine->main_helps, "main helps"},
        {engine->main_spins, "main spins"},
        {engine->spins_yield, "spins yield"},
        {engine->jobs_lock, "jobs lock"},
        {engine->has_background_jobs, "background jobs"},
        {engine->has_render_thread, "render thread"},
        {engine->has_submit_thread, "submit thread"},
        {engine->has_busy_thread, "busy thread"},
        {engine->wait_style == WAIT_TIMED, "waits are timed"},
        {engine->is_stripped, "stripped"},
        {engine->loses_events, "loses events"},
    };

    fprintf(out, "%u CPUs, %u Hz, %u workers, %u stages, CPU %.1f ms, GPU %.1f ms, %u in flight",
            engine->cpus, engine->sample_hz, engine->workers, engine->stage_count, engine->cpu_ms,
            engine->gpu_ms, engine->in_flight);
    if (engine->pacing)
        fprintf(out, ", %s at %.1f ms", pacing_name(engine->pacing), engine->period_ms);
    for (size_t i = 0; i < ARRAY_SIZE(traits); i++) {
        if (traits[i].has)
            fprintf(out, ", %s", traits[i].name);
    }
}
