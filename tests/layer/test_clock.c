/* GPU slices against the true times of the program's own timestamps, on a GPU with an odd clock. */
#include "support/test.h"

#include <stdlib.h>

#define BATCHES 100
#define TOLERANCE_NS 100000

/* The drift comes to 1 ms over the run, so that no fixed offset fits. */
#define ODD_CLOCK                                                                                  \
    "FAKE_GPU_PERIOD_NS=52.08", "FAKE_GPU_DRIFT_PPM=500", "FAKE_GPU_VALID_BITS=36",                \
        "FAKE_GPU_WRAP_MS=1200"

/* Puts what the program printed in the table `own`. */
static struct trace *trace_timestamps(enum stack stack, const char *const *fake_gpu_settings)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("timestamps")),
        .env = fake_gpu_settings,
        .stack = stack,
        .layers = fake_gpu_settings ? LAYER_FAKE_GPU : 0,
    });
    char *rest = (char *)trace->program->out;

    trace_text(trace, "create table own (number, begin_ns, end_ns, ticks)");
    for (int i = 1; i <= BATCHES; i++) {
        long long begin_ns = strtoll(rest, &rest, 10), end_ns = strtoll(rest, &rest, 10);
        trace_text(trace, "insert into own values (%d, %lld, %lld, %lld)", i, begin_ns, end_ns,
                   strtoll(rest, &rest, 10));
    }
    return trace;
}

static int64_t nth_ns(struct trace *trace, const char *expression, int rank)
{
    return trace_int(trace,
                     "select %s as value from own join (select ts, dur, row_number() over "
                     "(order by ts) as number from slice where category = 'gpu') using (number) "
                     "order by value limit 1 offset %d",
                     expression, rank);
}

static int64_t median_ns(struct trace *trace, const char *expression)
{
    return nth_ns(trace, expression, BATCHES / 2);
}

/* A slice is longer than the program's own span by the time that lavapipe takes between command
 * buffers. That is about the tolerance on an idle machine and more on a loaded one, and is no error
 * of the clock's. But whatever the load, the slice must enclose the span. */
static void assert_on_time(struct trace *trace, bool inferred)
{
    assert_int_equal(trace_count(trace, "gpu"), BATCHES);

    int64_t begin_ns = median_ns(trace, "abs(ts - begin_ns)");
    int64_t end_ns = median_ns(trace, "abs(ts + dur - end_ns)");
    int64_t longer_ns = median_ns(trace, "dur - (end_ns - begin_ns)");
    int64_t outside_ns = median_ns(trace, "max(ts - begin_ns, end_ns - (ts + dur), 0)");
    int64_t limit_ns = longer_ns > TOLERANCE_NS ? longer_ns : TOLERANCE_NS;

    print_message(
        "median distance: %.1f us at the beginning, %.1f us at the end, %.1f us outside\n",
        (double)begin_ns / 1e3, (double)end_ns / 1e3, (double)outside_ns / 1e3);
    assert_true(longer_ns >= 0);
    assert_true(nth_ns(trace, "dur - (end_ns - begin_ns)", BATCHES / 10) <= 10 * TOLERANCE_NS);
    assert_between(outside_ns, 0, inferred ? TOLERANCE_NS : 0);
    assert_between(begin_ns, 0, limit_ns + outside_ns);
    assert_between(end_ns, 0, limit_ns + outside_ns);
    assert_int_equal(
        trace_slices(trace, "category = 'gpu' and extract_arg(arg_set_id, 'debug.inferred')"),
        inferred ? BATCHES : 0);
}

static void slices_are_on_time_on_plain_lavapipe(void **state)
{
    assert_on_time(trace_timestamps(stack_of(state), NULL), false);
}

static void slices_are_on_time_despite_period_drift_and_wrap(void **state)
{
    struct trace *trace =
        trace_timestamps(STACK_DEBIAN, LIST(ODD_CLOCK, "FAKE_GPU_CALIBRATION=ext"));

    assert_int_equal(trace_int(trace, "select count(*) from own a join own b on b.number = "
                                      "a.number + 1 where b.ticks < a.ticks"),
                     1);
    assert_on_time(trace, false);
}

static void the_khr_extension_alone_will_do(void **state)
{
    assert_on_time(trace_timestamps(stack_of(state), LIST(ODD_CLOCK, "FAKE_GPU_CALIBRATION=khr")),
                   false);
}

static void a_driver_need_not_offer_clock_monotonic(void **state)
{
    assert_on_time(trace_timestamps(STACK_DEBIAN, LIST(ODD_CLOCK, "FAKE_GPU_RAW_CLOCK_ONLY=1")),
                   false);
}

static void a_large_deviation_does_not_make_the_layer_try_for_ever(void **state)
{
    struct trace *trace =
        trace_timestamps(STACK_DEBIAN, LIST(ODD_CLOCK, "FAKE_GPU_DEVIATION_NS=1000000"));
    double seconds = trace_real(trace, "select (end_ts - start_ts) / 1e9 from trace_bounds");

    assert_between(number_after(trace->program->err, "calibrations="), 5, 100 * seconds);
    assert_on_time(trace, false);
}

static void without_the_extension_the_fit_is_inferred(void **state)
{
    assert_on_time(trace_timestamps(STACK_DEBIAN, LIST(ODD_CLOCK, "FAKE_GPU_CALIBRATION=none")),
                   true);
}

static void a_calibrated_clock_that_disagrees_with_the_queries_is_set_aside(void **state)
{
    struct trace *trace = trace_timestamps(STACK_DEBIAN, LIST(ODD_CLOCK, *state));

    assert_on_time(trace, true);
    assert_contains(trace->warnings, "calibrat");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_ON_BOTH_STACKS(slices_are_on_time_on_plain_lavapipe),
        TEST(slices_are_on_time_despite_period_drift_and_wrap),
        TEST_ON_BOTH_STACKS(the_khr_extension_alone_will_do),
        TEST(a_driver_need_not_offer_clock_monotonic),
        TEST(a_large_deviation_does_not_make_the_layer_try_for_ever),
        TEST(without_the_extension_the_fit_is_inferred),
        TEST_WITH(a_calibrated_clock_that_disagrees_with_the_queries_is_set_aside, "ahead",
                  "FAKE_GPU_SKEW_S=12"),
        TEST_WITH(a_calibrated_clock_that_disagrees_with_the_queries_is_set_aside, "behind",
                  "FAKE_GPU_SKEW_S=-12"),
    };

    return RUN_TESTS(tests, NULL);
}
