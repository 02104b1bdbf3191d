#include "truth.h"

#include <math.h>

#include "common/hitch_rule.h"
#include "util/alloc.h"

#define NOISE_REACH 60
#define SETTLED_FRAME 10

typedef VEC(double) ms_list;

static const struct slice *frame_slice(const struct game *game, int frame)
{
    return &game->timeline.slices.items[game->timeline.graphics.frames.items[frame].slice];
}

static double frame_ms(const struct game *game, int frame)
{
    const struct slice *slice = frame_slice(game, frame);

    return (double)(slice->end_ns - slice->begin_ns) / NS_PER_MS;
}

static int compare_ms(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Of `measure`, over those of the frames from `first` to `last` that exist. */
static double quantile(const struct game *game, double (*measure)(const struct game *, int),
                       int first, int last, double share)
{
    ms_list values = {0};

    for (int frame = MAX(first, 1); frame <= last && frame < (int)game->frame_count; frame++)
        vec_push(&values, measure(game, frame));
    vec_sort(&values, compare_ms);

    double value = values.count ? values.items[(size_t)(share * (double)values.count)] : NAN;
    vec_finish(&values);
    return value;
}

static double usual_ms(const struct game *game, int frame)
{
    return quantile(game, frame_ms, frame - HITCH_USUAL_REACH, frame + HITCH_USUAL_REACH, 0.5);
}

static double extra_ms(const struct game *game, int frame)
{
    return frame_ms(game, frame) - usual_ms(game, frame);
}

static double mean_ms(const struct game *game, int first, int last)
{
    int64_t ns = frame_slice(game, last)->end_ns - frame_slice(game, first)->begin_ns;

    return (double)ns / NS_PER_MS / (last - first + 1);
}

struct effect truth_of_hitch(const struct game *game, const struct fault *fault)
{
    int planted = (int)fault->first_frame, slowest = planted;

    for (int frame = planted - FAULT_FRAMES_BEFORE; frame <= planted + FAULT_FRAMES_AFTER;
         frame++) {
        if (frame_ms(game, frame) > frame_ms(game, slowest))
            slowest = frame;
    }

    struct effect effect = {false, (unsigned)slowest, frame_ms(game, slowest),
                            usual_ms(game, slowest)};
    double extra = effect.ms - effect.usual_ms;
    int first = slowest - NOISE_REACH, last = slowest + NOISE_REACH;

    effect.is_slow =
        hitch_is_long_enough(extra, effect.usual_ms) &&
        hitch_exceeds_noise(extra, effect.usual_ms, quantile(game, extra_ms, first, last, 0.25),
                            quantile(game, extra_ms, first, last, 0.75));
    return effect;
}

/* Queued frames can hide the start of a step for a while. A creep is judged by its end. */
struct effect truth_of_slowdown(const struct game *game, const struct fault *fault)
{
    int first = (int)fault->first_frame, last = (int)fault->last_frame;
    struct effect effect = {
        .ms = mean_ms(game, fault->creeps ? last - 20 : first, last),
        .usual_ms = mean_ms(game, SETTLED_FRAME, first - FAULT_FRAMES_BEFORE - 1),
    };

    while (!fault->creeps && first < last &&
           frame_ms(game, first) < (effect.ms + effect.usual_ms) / 2)
        first++;
    effect.frame = (unsigned)first;
    effect.is_slow = hitch_is_long_enough(effect.ms - effect.usual_ms, effect.usual_ms);
    return effect;
}

/* With one frame in flight the CPU and the GPU take turns, to a degree that has no sharp limit. */
unsigned truth_of_bound(const struct game *game)
{
    const struct engine *engine = &game->engine;
    double ms = quantile(game, frame_ms, SETTLED_FRAME, (int)game->frame_count, 0.5);

    if (engine->pacing)
        return fabs(ms / engine->period_ms - 1) < 0.03 ? 1u << BOUND_PRESENT : 0;
    if (engine->in_flight == 1)
        return 1u << BOUND_SERIAL | 1u << BOUND_CPU | (engine->gpu_ms > ms / 2) << BOUND_GPU;
    if (engine->gpu_ms > 0.97 * ms)
        return 1u << BOUND_GPU;
    return engine->gpu_ms < 0.8 * ms ? 1u << BOUND_CPU : 0;
}

static const struct true_wait *last_wait(const struct actor *actor, int64_t time_ns)
{
    size_t after;

    vec_partition(after, &actor->waits, wait, wait->woken_ns < time_ns);
    return after ? &actor->waits.items[after - 1] : NULL;
}

/* Goes back from the present to the frame's beginning, or to a wait for the GPU or the display. */
static void walk_frame(const struct game *game, const struct actor *const *actors, int frame,
                       critical_sleep_list *sleeps)
{
    const struct slice *slice = frame_slice(game, frame);
    thread_id thread = game->timeline.graphics.frames.items[frame].thread;
    const struct true_wait *wait = last_wait(actors[thread], slice->end_ns);

    while (wait && wait->woken_ns > slice->begin_ns && !wait->is_for_gpu) {
        int64_t ns = wait->woken_ns - MAX(wait->begin_ns, slice->begin_ns);

        if (wait->waker && !wait->is_spin && ns)
            vec_push(sleeps, (struct critical_sleep){thread, wait, ns});
        if (wait->waker)
            thread = wait->waker;
        wait = last_wait(actors[thread], wait->woken_ns);
    }
}

void truth_add_critical_sleeps(const struct game *game, critical_sleep_list *sleeps)
{
    const struct actor **actors = xcalloc(game->timeline.threads.count, sizeof(*actors));

    vec_foreach (actor, &game->machine.actors)
        actors[(*actor)->id] = *actor;
    for (int frame = SETTLED_FRAME; frame < (int)game->frame_count; frame++)
        walk_frame(game, actors, frame, sleeps);
    free(actors);
}
