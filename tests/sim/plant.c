#include "plant.h"

#include "chance.h"

#define KERNEL_READING_MS 5
#define BYTES_PER_MS 4e6
#define FAULTS_PER_MS 500

/* In the ops here, unless they say otherwise, `object` is the game and `value` is the frame. */

static const struct fault *fault_of(const struct op *op)
{
    return faults_find(&((const struct game *)op->object)->faults, op->value);
}

static unsigned count_pieces(const struct fault *fault, double ms)
{
    return fault->piece_ms > 0 ? (unsigned)ceil(ms / fault->piece_ms) : 1;
}

static void then_read_pieces(struct actor *actor, const struct fault *fault, double ms,
                             stack_id stack)
{
    unsigned count = count_pieces(fault, ms);

    for (unsigned i = 0; i < count; i++) {
        then_read(actor, ms / count * chance_noise(&actor->machine->dice, 0.1), stack,
                  fault->object);
        then_work(actor, 0.02, stack);
    }
}

/* `value` is the growth of the counter `text`. */
static void read_total(struct actor *actor, const struct op *op)
{
    recorder_read_total(actor->machine->recorder, actor->id, op->text, actor->machine->now_ns,
                        (double)op->value);
}

/* Page faults count as they happen, but a call's bytes only when it returns. */
static void then_stay_in_kernel(struct actor *actor, double ms, bool reads)
{
    struct op reading = {read_total, .text = reads ? "bytes read" : "page faults"};
    unsigned count = (unsigned)ceil(ms / KERNEL_READING_MS);

    actor_then(actor, reading);
    for (unsigned i = 1; i <= count; i++) {
        then_run_in_kernel(actor, ms / count);
        reading.value =
            (int64_t)(reads ? (i == count) * ms * BYTES_PER_MS : ms / count * FAULTS_PER_MS);
        actor_then(actor, reading);
    }
}

/* The function runs long enough to be sampled, and then only between its system calls. */
static void then_use_kernel(struct actor *actor, double ms, stack_id stack)
{
    double first_ms = 1.05 * (double)actor->machine->recorder->sample_period_ns / NS_PER_MS;
    unsigned count = 1 + chance_below(&actor->machine->dice, 6);
    bool reads = chance_of(&actor->machine->dice, 0.5);

    then_work(actor, first_ms, stack);
    for (unsigned i = 0; i < count; i++) {
        then_stay_in_kernel(actor, (ms - first_ms) / count, reads);
        then_work(actor, 0.1, stack);
    }
}

static void spend(struct actor *actor, const struct op *op)
{
    static const enum wait_style sleeps[] = {WAIT_TIMER, WAIT_TIMER, WAIT_SOCKET, WAIT_TIMED};
    struct game *game = op->object;
    const struct fault *fault = fault_of(op);
    stack_id outer =
        actor_call(actor, op->stack, fault->function ? fault->function : "Material::Bind");
    stack_id stack = fault->callee ? actor_call(actor, outer, fault->callee) : outer;

    if (fault->cause == CAUSE_IO) {
        then_read_pieces(actor, fault, op->ms, stack);
    } else if (fault->cause == CAUSE_BLOCKED) {
        then_sleep(actor, op->ms, stack, chance_pick(&game->machine.dice, sleeps));
    } else if (fault->cause == CAUSE_COMPILE) {
        then_compile(actor, &game->gpu, op->ms, fault->object, stack);
    } else if (fault->kind == KIND_KERNEL) {
        then_use_kernel(actor, op->ms, stack);
    } else if (fault->kind == KIND_COLLECTOR) {
        then_work(actor, 0.7 * op->ms, stack);
        then_work(actor, 0.3 * op->ms, actor_call(actor, outer, "Heap::Sweep"));
    } else {
        then_work(actor, op->ms, stack);
    }
}

static struct op spending(struct game *game, int64_t frame, double ms, stack_id stack)
{
    return (struct op){spend, stack, ms, game, frame};
}

static void hold_lock(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;
    stack_id stack = actor_call(actor, op->stack, COMMIT_FUNCTION);

    then_lock(actor, &game->world, stack);
    actor_then(actor, spending(game, op->value, op->ms, stack));
    then_unlock(actor, &game->world);
}

static void run_task(struct actor *actor, const struct op *op)
{
    spend(actor, op);
    then_count(actor, &((struct game *)op->object)->tasks_done);
}

/* `style` is how many. */
static void start_and_join_threads(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;

    for (unsigned i = 0; i < op->style; i++)
        machine_spawn(&game->machine, actor, GAME_NAME,
                      (struct op){run_task, actor_entry(actor, TASK_ENTRY),
                                  op->ms * chance_noise(&game->machine.dice, 0.08), game,
                                  op->value});
    then_await(actor, &game->tasks_done, game->tasks_done.value + op->style,
               actor_call(actor, op->stack, "Task::Get"), WAIT_JOIN);
}

static void then_use_threads(struct actor *actor, struct op op)
{
    const struct engine *engine = &((struct game *)op.object)->engine;
    unsigned rounds = count_pieces(fault_of(&op), op.ms);

    op.step = start_and_join_threads;
    op.ms /= rounds;
    op.style = 1 + chance_below(&actor->machine->dice, MIN(engine->cpus - 2, 8));
    for (unsigned i = 0; i < rounds; i++)
        actor_then(actor, op);
}

static void hog(struct actor *actor, const struct op *op)
{
    actor_spin(actor, NULL, op->value, (struct code){0});
}

/* As when a build starts. */
static void start_other_program(struct machine *machine, double ms)
{
    unsigned count = machine->cpu_count * (unsigned)dice_roll(&machine->dice, 3, 6);

    for (unsigned i = 0; i < count; i++)
        machine_spawn(machine, NULL, NULL,
                      (struct op){hog, .value = machine->now_ns + ms_to_ns(ms)});
}

static void play_decoy(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;
    stack_id stack = actor_call(actor, op->stack, "Cache::Warm");

    if (op->style == 0)
        then_compile(actor, &game->gpu, op->ms, "distant_foliage", stack);
    else if (op->style == 1)
        then_read(actor, op->ms, stack, "/opt/game/data/music.bank");
    else
        then_work(actor, op->ms, stack);
}

/* Something as long as the fault, at the same time, that no frame waits for. */
static void start_decoy(struct game *game, struct actor *actor, double ms)
{
    uint64_t *dice = &game->machine.dice;
    struct op decoy = {play_decoy, .ms = ms * chance_between(dice, 0.6, 1.5), .object = game};

    decoy.style = chance_below(dice, 4);
    if (game->engine.has_background_jobs && chance_of(dice, 0.5))
        job_system_run_in_background(&game->jobs, actor, decoy);
    else
        service_ask(&game->loader, actor, decoy);
}

static void ask_and_await(struct actor *actor, struct service *service, struct op request,
                          const char *function, enum wait_style style)
{
    then_await(actor, &service->done, service_ask(service, actor, request),
               actor_call(actor, request.stack, function), style);
}

void plant_in_stage(struct game *game, struct actor *actor, int64_t frame, unsigned stage,
                    stack_id stack)
{
    const struct fault *fault = faults_find(&game->faults, frame);

    if (!fault || fault->stage != stage)
        return;

    struct op op = spending(game, frame, fault_ms(fault, frame), stack);
    if (fault->has_decoy)
        start_decoy(game, actor, op.ms);
    switch (fault->site) {
    case SITE_MAIN:
        actor_then(actor, op);
        break;
    case SITE_AWAITED:
        ask_and_await(actor, &game->streamer, op, "Request::Get", game->engine.wait_style);
        break;
    case SITE_SPUN_FOR:
        ask_and_await(actor, &game->streamer, op, "Request::Get", WAIT_SPIN);
        break;
    case SITE_NAPPED_FOR:
        ask_and_await(actor, &game->streamer, op, "Request::Get", WAIT_NAPS);
        break;
    case SITE_COLLECTOR:
        ask_and_await(actor, &game->collector, op, "Runtime::Checkpoint", WAIT_CONDITION);
        break;
    case SITE_LOCK_HOLDER:
        op.step = hold_lock;
        service_ask(&game->streamer, actor, op);
        break;
    case SITE_THREADS:
    case SITE_THREAD_SERIES:
        then_use_threads(actor, op);
        break;
    case SITE_OUTSIDE:
        start_other_program(&game->machine, op.ms);
        break;
    default:
        break;
    }
}

void plant_jobs(struct game *game, int64_t frame, unsigned stage)
{
    const struct fault *fault = faults_find(&game->faults, frame);

    if (!fault || fault->stage != stage)
        return;

    double ms = fault_ms(fault, frame);
    if (fault->site == SITE_JOB)
        job_system_add(&game->jobs, spending(game, frame, ms, 0));
    if (fault->site != SITE_JOBS)
        return;
    for (unsigned count = count_pieces(fault, ms * engine_width(&game->engine)); count--;) {
        double noise = chance_noise(&game->machine.dice, game->engine.noise);
        job_system_add(&game->jobs, spending(game, frame, fault->piece_ms * noise, 0));
    }
}

void plant_in_rendering(struct game *game, struct actor *actor, int64_t frame, stack_id stack)
{
    const struct fault *fault = faults_find(&game->faults, frame);

    if (fault && fault->site == SITE_RENDER)
        actor_then(actor, spending(game, frame, fault_ms(fault, frame), stack));
}

void plant_on_gpu(struct game *game, int64_t frame, struct gpu_work *work)
{
    const struct fault *fault = faults_find(&game->faults, frame);
    unsigned at = 0;

    if (!fault || fault->site != SITE_GPU)
        return;
    while (at < work->label_count && strcmp(work->labels[at].name, fault->object) != 0)
        at++;
    work->label_count += at == work->label_count;
    work->labels[at].name = fault->object;
    work->labels[at].ms += fault_ms(fault, frame);
}
