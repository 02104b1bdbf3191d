/* The fit of random GPU clocks to random batches, whose true times are known. */
#include "support/dice.h"
#include "support/unit.h"

#include <math.h>

#include "import/sideband/gpu_clock.h"

#define START_NS INT64_C(5000000000000)
#define US INT64_C(1000)
#define MS INT64_C(1000000)
#define PAIR_ERROR_NS (3 * US)

enum pairs {
    PAIRS_TRUE,
    PAIRS_NONE,
    PAIRS_SKEWED,
};

struct world {
    uint64_t dice;
    double period_ns, drift;
    uint32_t bits;
    int64_t length_ns, wrap_ns;
    int64_t gap_at_ns, gap_ns; /* nothing is recorded there, as the flight recorder has it */
    int64_t jump_ns;           /* of the counter, in the gap */
    gpu_pairs pairs;
    gpu_spans spans, truths; /* a truth's host times are the batch's own */
};

static uint64_t ticks_at(const struct world *world, int64_t ns)
{
    double gpu_ns = (double)(ns - world->wrap_ns) * (1 + world->drift) +
                    (double)(ns > world->gap_at_ns + world->gap_ns / 2 ? world->jump_ns : 0);

    return (uint64_t)llround(gpu_ns / world->period_ns) & UINT64_MAX >> (64 - world->bits);
}

static int64_t past_gap(const struct world *world, int64_t ns)
{
    return ns > world->gap_at_ns - 40 * MS && ns < world->gap_at_ns + world->gap_ns
               ? world->gap_at_ns + world->gap_ns
               : ns;
}

static void add_pairs(struct world *world, int64_t skew_ns)
{
    uint64_t *dice = &world->dice;

    for (int64_t ns = 0; ns < world->length_ns;
         ns = past_gap(world, ns + dice_roll(dice, 100 * MS, 130 * MS))) {
        bool preempted =
            !dice_roll(dice, 0, 19) && ns != 0 && ns != world->gap_at_ns + world->gap_ns;
        int64_t error_ns = preempted ? dice_roll(dice, 100 * US, 5 * MS) : PAIR_ERROR_NS;
        vec_push(&world->pairs,
                 (struct gpu_pair){ticks_at(world, ns + skew_ns),
                                   START_NS + ns + dice_roll(dice, -error_ns, error_ns), error_ns});
    }
}

/* One batch in ten is seen finished only by the monitor's next look. */
static void add_batches(struct world *world)
{
    uint64_t *dice = &world->dice;

    for (int64_t ns = MS, end_ns; ns < world->length_ns;
         ns = past_gap(world, end_ns + dice_roll(dice, 1, 15 * MS))) {
        end_ns = ns + dice_roll(dice, US, 10 * MS);

        struct gpu_span span = {ticks_at(world, ns), ticks_at(world, end_ns), START_NS + ns,
                                START_NS + end_ns};
        vec_push(&world->truths, span);
        span.not_before_ns -= dice_roll(dice, 10 * US, 300 * US);
        span.done_ns += dice_roll(dice, 10 * US, dice_roll(dice, 0, 9) ? 300 * US : 10 * MS);
        vec_push(&world->spans, span);
    }
}

static void world_init(struct world *world, uint64_t seed, enum pairs pairs)
{
    static const double periods_ns[] = {1, 10, 39.06, 52.08, 83.333};
    uint64_t *dice = &world->dice;

    *world = (struct world){.dice = seed};
    world->period_ns = periods_ns[dice_roll(dice, 0, 4)];
    world->drift = (double)dice_roll(dice, -500, 500) / 1e6;
    world->bits = dice_roll(dice, 0, 1) ? 36 : (uint32_t)dice_roll(dice, 37, 64);
    world->gap_at_ns = dice_roll(dice, 1000 * MS, 6000 * MS);
    world->gap_ns = dice_roll(dice, 0, 1) ? 100 * MS : dice_roll(dice, 100 * MS, 4000000 * MS);
    world->jump_ns = dice_roll(dice, 0, 2) ? 0 : dice_roll(dice, -400, 400) * 50 * MS;
    world->length_ns = world->gap_at_ns + world->gap_ns + dice_roll(dice, 1000 * MS, 6000 * MS);
    world->wrap_ns = dice_roll(dice, 0, 6000 * MS);
    if (pairs != PAIRS_NONE)
        add_pairs(world, pairs == PAIRS_SKEWED ? dice_roll(dice, 2 * MS, 12000 * MS) : 0);
    add_batches(world);
}

static void check(uint64_t seed, enum pairs pairs)
{
    static const enum gpu_clock_source sources[] = {GPU_CLOCK_CALIBRATED, GPU_CLOCK_ESTIMATED,
                                                    GPU_CLOCK_CONTRADICTED};
    struct world world;
    struct gpu_clock clock;
    gpu_spans sorted = {0};

    world_init(&world, seed, pairs);
    vec_foreach (span, &world.spans)
        vec_push(&sorted, *span);
    gpu_clock_init(&clock, world.period_ns, world.bits, &world.pairs, &sorted);
    if (clock.source != sources[pairs])
        fail_test("seed %d: the clock's source is %d", (int)seed, clock.source);

    /* An estimate's error is stated for the middle of its window. */
    int64_t limit_ns = pairs == PAIRS_TRUE ? 20 * US : 2 * clock.error_ns + 200 * US;
    for (size_t i = 0; i < world.spans.count; i++) {
        const struct gpu_span *truth = &world.truths.items[i];
        size_t anchor;
        bool fits = gpu_clock_anchor(&clock, &world.spans.items[i], &anchor);
        int64_t begin_ns = gpu_clock_to_ns(&clock, anchor, truth->begin_ticks);
        int64_t end_ns = gpu_clock_to_ns(&clock, anchor, truth->end_ticks);

        if (!fits || end_ns < begin_ns || llabs(begin_ns - truth->not_before_ns) > limit_ns ||
            llabs(end_ns - truth->done_ns) > limit_ns)
            fail_test("seed %d: the batch at %.3f s is %.0f us off, where %.0f are allowed; the "
                      "counter jumps by %.3f s in %.3f s from %.3f s",
                      (int)seed, (double)(truth->not_before_ns - START_NS) / 1e9,
                      (double)(begin_ns - truth->not_before_ns) / 1e3, (double)limit_ns / 1e3,
                      (double)world.jump_ns / 1e9, (double)world.gap_ns / 1e9,
                      (double)world.gap_at_ns / 1e9);
    }
    gpu_clock_finish(&clock);
    vec_finish(&sorted);
    vec_finish(&world.pairs);
    vec_finish(&world.spans);
    vec_finish(&world.truths);
}

static void every_batch_is_placed_within_the_clocks_error(void **state)
{
    for (uint64_t seed = 0; seed < dice_seed_count(100); seed++)
        check(seed, *(const enum pairs *)*state);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(every_batch_is_placed_within_the_clocks_error, "calibrated",
                  &(enum pairs){PAIRS_TRUE}),
        TEST_WITH(every_batch_is_placed_within_the_clocks_error, "no pairs",
                  &(enum pairs){PAIRS_NONE}),
        TEST_WITH(every_batch_is_placed_within_the_clocks_error, "wrong pairs",
                  &(enum pairs){PAIRS_SKEWED}),
    };

    return RUN_TESTS(tests, NULL);
}
