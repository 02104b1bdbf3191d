/* The fit of a GPU's clock, against a model whose true times are known. */
#include "support/unit.h"

#include <math.h>

#include "import/sideband/gpu_clock.h"

#define START_NS 5000000000000
#define MS INT64_C(1000000)
#define PERIOD_NS 52.08
#define BATCH_NS (3 * MS)

struct model {
    int64_t length_ns, batch_interval_ns; /* 20 s and 16 ms if 0 */
    uint32_t bits;
    int64_t wrap_ns; /* from the start, like the other times */
    double drift, wander_ns;
    int64_t jump_at_ns, jump_ns;
    bool no_pairs;
    int64_t pairs_skew_ns;
    int64_t preempted_pair_ns;
};

struct fit {
    enum gpu_clock_source source;
    int64_t worst_ns, claimed_ns;
};

static uint64_t ticks_at(const struct model *model, int64_t ns)
{
    double gpu_ns = (double)(ns - model->wrap_ns) * (1 + model->drift) +
                    model->wander_ns * sin((double)ns / 2e9) +
                    (double)(ns >= model->jump_at_ns ? model->jump_ns : 0);

    return (uint64_t)llround(gpu_ns / PERIOD_NS) &
           UINT64_MAX >> (model->bits ? 64 - model->bits : 0);
}

/* The host's times are 20 to 200 us outside the batch. */
static struct gpu_span span_at(const struct model *model, int64_t ns)
{
    return (struct gpu_span){
        .begin_ticks = ticks_at(model, ns),
        .end_ticks = ticks_at(model, ns + BATCH_NS),
        .not_before_ns = START_NS + ns - 20000 - ns / MS * 7919 % 180000,
        .done_ns = START_NS + ns + BATCH_NS + 20000 + ns / MS * 104729 % 180000,
    };
}

static struct fit fit(struct model model)
{
    int64_t length_ns = model.length_ns ? model.length_ns : 20000 * MS;
    int64_t interval_ns = model.batch_interval_ns ? model.batch_interval_ns : 16 * MS;
    gpu_pairs pairs = {0};
    gpu_spans spans = {0};
    struct gpu_clock clock;

    for (int64_t ns = 0; !model.no_pairs && ns <= length_ns; ns += 100 * MS) {
        int64_t late_ns = ns && ns == model.preempted_pair_ns ? MS / 2 : 0;
        vec_push(&pairs, (struct gpu_pair){ticks_at(&model, ns + model.pairs_skew_ns),
                                           START_NS + ns + late_ns, 500 + late_ns});
    }
    for (int64_t ns = MS; ns + BATCH_NS < length_ns; ns += interval_ns)
        vec_push(&spans, span_at(&model, ns));
    gpu_clock_init(&clock, PERIOD_NS, model.bits, &pairs, &spans);

    struct fit result = {clock.source, 0, clock.error_ns};
    for (int64_t ns = MS; ns + BATCH_NS < length_ns; ns += interval_ns) {
        struct gpu_span span = span_at(&model, ns);
        size_t anchor;
        assert_true(gpu_clock_anchor(&clock, &span, &anchor));
        int64_t error_ns = llabs(gpu_clock_to_ns(&clock, anchor, span.begin_ticks) - START_NS - ns);
        result.worst_ns = error_ns > result.worst_ns ? error_ns : result.worst_ns;
    }
    gpu_clock_finish(&clock);
    vec_finish(&pairs);
    vec_finish(&spans);
    return result;
}

static void assert_calibrated(struct model model, int64_t tolerance_ns)
{
    struct fit result = fit(model);

    assert_int_equal(result.source, GPU_CLOCK_CALIBRATED);
    assert_between(result.worst_ns, 0, tolerance_ns);
}

static void assert_estimated(struct model model, enum gpu_clock_source source)
{
    struct fit result = fit(model);

    assert_int_equal(result.source, source);
    assert_between(result.worst_ns, 0, result.claimed_ns);
    assert_between(result.claimed_ns, 20000, 100000);
}

static void a_counter_may_wrap_inside_a_batch(void **state)
{
    assert_calibrated((struct model){.bits = 36, .wrap_ns = 1602 * MS}, 100);
    assert_calibrated((struct model){.bits = 64, .wrap_ns = 1602 * MS}, 100);
}

static void a_36_bit_counter_wraps_hourly(void **state)
{
    assert_calibrated(
        (struct model){.bits = 36, .length_ns = 7500000 * MS, .batch_interval_ns = 60001 * MS},
        100);
}

static void drift_is_followed_as_it_changes(void **state)
{
    assert_calibrated((struct model){.drift = 500e-6, .wander_ns = 1e6}, 1000);
}

static void a_wrong_timestamp_period_is_measured(void **state)
{
    assert_calibrated((struct model){.drift = 0.6}, 100);
}

static void a_counter_may_jump_either_way(void **state)
{
    assert_calibrated((struct model){.jump_at_ns = 8045 * MS, .jump_ns = 90000 * MS}, 200);
    assert_calibrated((struct model){.jump_at_ns = 8045 * MS, .jump_ns = -5000 * MS}, 200);
}

static void a_pair_that_was_preempted_is_left_out(void **state)
{
    assert_calibrated((struct model){.preempted_pair_ns = 3000 * MS}, 100);
}

static void without_pairs_the_estimate_is_within_its_stated_error(void **state)
{
    assert_estimated(
        (struct model){.no_pairs = true, .drift = 500e-6, .bits = 36, .wrap_ns = 7000 * MS},
        GPU_CLOCK_ESTIMATED);
}

static void the_estimate_starts_anew_after_a_jump(void **state)
{
    assert_estimated((struct model){.no_pairs = true, .jump_at_ns = 6045 * MS, .jump_ns = 700 * MS},
                     GPU_CLOCK_ESTIMATED);
}

static void pairs_that_the_host_contradicts_are_set_aside(void **state)
{
    assert_estimated((struct model){.pairs_skew_ns = 12000 * MS}, GPU_CLOCK_CONTRADICTED);
    assert_estimated((struct model){.pairs_skew_ns = -MS}, GPU_CLOCK_CONTRADICTED);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_counter_may_wrap_inside_a_batch),
        TEST(a_36_bit_counter_wraps_hourly),
        TEST(drift_is_followed_as_it_changes),
        TEST(a_wrong_timestamp_period_is_measured),
        TEST(a_counter_may_jump_either_way),
        TEST(a_pair_that_was_preempted_is_left_out),
        TEST(without_pairs_the_estimate_is_within_its_stated_error),
        TEST(the_estimate_starts_anew_after_a_jump),
        TEST(pairs_that_the_host_contradicts_are_set_aside),
    };

    return RUN_TESTS(tests, NULL);
}
