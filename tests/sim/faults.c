#include "faults.h"

#include "chance.h"

#define HITCHES_PER_GAME 6
#define FRAMES_BETWEEN_HITCHES 24
#define STEADY_FRAMES 300

static const char *const functions[] = {
    "Terrain::Rebuild", "Core::Reload",   "SaveGame::Write", "PollJoysticks::Rescan",
    "Path::Search",     "Atlas::Repack",  "Lockpick::Solve", "SleepingBag::Unroll",
    "inflate_block",    "Clock::Rewind",  "Yield::Harvest",  "Script::RunTicks",
    "Mesh::Simplify",   "Chunk::Generate"};
static const char *const callees[] = {"Grid::Scan", "sort_entries", "Tree::Balance"};
static const char *const files[] = {"/opt/game/data/level3.pak", "/opt/game/data/voices.bank"};
static const char *const pipelines[] = {"water_surface", "skin_lod0", "decal_blend"};
static const char *const labels[] = {"Shadows", "Lighting", "Reflections", "Volumetrics"};

const char *kind_name(enum kind kind)
{
    static const char *const names[] = {
#define X(id, name) name,
        KINDS(X)
#undef X
    };

    return names[kind];
}

const char *site_name(enum site site)
{
    static const char *const names[] = {
#define X(id, name) name,
        SITES(X)
#undef X
    };

    return names[site];
}

static void draw_site(struct fault *fault, uint64_t *dice)
{
    static const struct {
        enum cause cause;
        unsigned site_count;
        enum site sites[4];
    } kinds[] = {
        [KIND_LONG_JOB] = {CAUSE_CPU, 1, {SITE_JOB}},
        [KIND_SMALL_JOBS] = {CAUSE_CPU, 1, {SITE_JOBS}},
        [KIND_MORE_JOBS] = {CAUSE_CPU, 1, {SITE_JOBS}},
        [KIND_LONGER_FUNCTION] = {CAUSE_CPU, 3, {SITE_MAIN, SITE_MAIN, SITE_RENDER}},
        [KIND_LOCK_WORK] = {CAUSE_CPU, 1, {SITE_LOCK_HOLDER}},
        [KIND_LOCK_READ] = {CAUSE_IO, 1, {SITE_LOCK_HOLDER}},
        [KIND_LOCK_SLEEP] = {CAUSE_BLOCKED, 1, {SITE_LOCK_HOLDER}},
        [KIND_SPIN_WAIT] = {CAUSE_CPU, 1, {SITE_SPUN_FOR}},
        [KIND_NAP_WAIT] = {CAUSE_CPU, 1, {SITE_NAPPED_FOR}},
        [KIND_TASK_THREADS] = {CAUSE_CPU, 2, {SITE_THREADS, SITE_THREAD_SERIES}},
        [KIND_COLLECTOR] = {CAUSE_CPU, 1, {SITE_COLLECTOR}},
        [KIND_FILE_READ] = {CAUSE_IO, 4, {SITE_MAIN, SITE_RENDER, SITE_JOB, SITE_AWAITED}},
        [KIND_KERNEL] = {CAUSE_CPU, 4, {SITE_MAIN, SITE_RENDER, SITE_JOB, SITE_AWAITED}},
        [KIND_COMPILE] = {CAUSE_COMPILE, 4, {SITE_MAIN, SITE_RENDER, SITE_JOB, SITE_AWAITED}},
        [KIND_GPU] = {CAUSE_GPU, 1, {SITE_GPU}},
        [KIND_SLEEP] = {CAUSE_BLOCKED, 4, {SITE_MAIN, SITE_RENDER, SITE_JOB, SITE_AWAITED}},
        [KIND_PREEMPTED] = {CAUSE_PREEMPTED, 1, {SITE_OUTSIDE}},
    };

    fault->cause = kinds[fault->kind].cause;
    fault->site = kinds[fault->kind].sites[chance_below(dice, kinds[fault->kind].site_count)];
}

static void draw_culprit(struct fault *fault, const struct engine *engine, uint64_t *dice)
{
    const struct stage *stage = &engine->stages[fault->stage];

    if (fault->cause == CAUSE_GPU) {
        fault->object = chance_pick(dice, labels);
    } else if (fault->cause == CAUSE_COMPILE) {
        fault->object = chance_pick(dice, pipelines);
    } else if (fault->kind == KIND_MORE_JOBS) {
        fault->function = stage->job;
        fault->piece_ms = stage->job_ms;
    } else if (fault->kind == KIND_LONGER_FUNCTION) {
        fault->function = fault->site == SITE_MAIN ? stage->function : RECORD_FUNCTION;
    } else if (fault->kind == KIND_COLLECTOR) {
        fault->function = "Heap::Collect";
        fault->callee = "Heap::Mark";
    } else if (fault->cause != CAUSE_PREEMPTED) {
        fault->function = chance_pick(dice, functions);
        if (chance_of(dice, 0.3))
            fault->callee = chance_pick(dice, callees);
    }
    if (fault->cause == CAUSE_IO) {
        fault->object = chance_pick(dice, files);
        fault->piece_ms = chance_of(dice, 0.4) ? chance_scale(dice, 0.2, 3) : 0;
    }
    if (fault->kind == KIND_SMALL_JOBS)
        fault->piece_ms = chance_scale(dice, 0.08, 0.6);
    if (fault->site == SITE_THREAD_SERIES)
        fault->piece_ms = chance_scale(dice, 0.4, 4);
}

/* What the fault can take in each frame before the frame gets longer. */
static double slack_ms(const struct fault *fault, const struct engine *engine)
{
    double used_ms = engine->cpu_ms;

    if (fault->site == SITE_GPU)
        used_ms = engine->gpu_ms;
    else if (fault->site == SITE_RENDER && engine->has_render_thread)
        used_ms = engine->render_ms;
    return engine_frame_ms(engine) - used_ms;
}

static struct fault draw_fault(enum kind kind, const struct engine *engine, uint64_t *dice)
{
    struct fault fault = {.kind = kind, .stage = chance_below(dice, engine->stage_count)};

    draw_site(&fault, dice);
    draw_culprit(&fault, engine, dice);
    fault.ms = slack_ms(&fault, engine);
    return fault;
}

static unsigned plan_hitches(fault_list *faults, enum kind kind, const struct engine *engine,
                             uint64_t *dice)
{
    unsigned frame = 0;

    for (unsigned i = 0; i < HITCHES_PER_GAME; i++) {
        struct fault fault = draw_fault(kind, engine, dice);

        frame += FRAMES_BETWEEN_HITCHES + chance_below(dice, 8);
        fault.first_frame = fault.last_frame = frame;
        fault.ms += chance_scale(dice, 7, 70);
        if (kind == KIND_GPU)
            fault.ms += (engine->in_flight - 1) * slack_ms(&fault, engine);
        fault.has_decoy = chance_of(dice, 0.35);
        vec_push(faults, fault);
    }
    return frame + FRAMES_BETWEEN_HITCHES;
}

/* A creep is on what bounds the frame, so that it shows from its first frame on. */
static unsigned plan_slowdown(fault_list *faults, enum kind shape, const struct engine *engine,
                              uint64_t *dice)
{
    static const enum kind kinds[] = {KIND_LONGER_FUNCTION, KIND_LONGER_FUNCTION, KIND_MORE_JOBS,
                                      KIND_SMALL_JOBS,      KIND_LONG_JOB,        KIND_GPU,
                                      KIND_SPIN_WAIT,       KIND_LOCK_WORK};
    struct fault fault;

    do
        fault = draw_fault(chance_pick(dice, kinds), engine, dice);
    while (shape == KIND_CREEP &&
           (fault.ms > 0 || fault.site == SITE_JOB || fault.site == SITE_LOCK_HOLDER));

    unsigned length = (unsigned)(shape == KIND_BURST ? chance_scale(dice, 10, 200)
                                                     : chance_between(dice, 100, 200));
    fault.first_frame = (unsigned)dice_roll(dice, 80, 140);
    fault.last_frame = fault.first_frame + length - 1;
    fault.creeps = shape == KIND_CREEP;
    fault.ms += chance_between(dice, 5, 14) * (fault.creeps ? 1.5 : 1);
    vec_push(faults, fault);
    return fault.last_frame + 1 + (shape == KIND_BURST ? 60 : 0);
}

unsigned faults_plan(fault_list *faults, enum kind kind, const struct engine *engine,
                     uint64_t *dice)
{
    if (kind == KIND_STEADY)
        return STEADY_FRAMES;
    return (kind < KIND_STEADY ? plan_hitches : plan_slowdown)(faults, kind, engine, dice);
}

const struct fault *faults_find(const fault_list *faults, int64_t frame)
{
    vec_foreach (fault, faults) {
        if (frame >= fault->first_frame && frame <= fault->last_frame)
            return fault;
    }
    return NULL;
}

double fault_ms(const struct fault *fault, int64_t frame)
{
    double done = (double)(frame + 1 - fault->first_frame);

    return fault->ms * (fault->creeps ? done / (fault->last_frame + 1 - fault->first_frame) : 1);
}
