/* The self-test of the GPU's clock, against clocks whose error is known. */
#include "doctor_support.h"

#define ODD_CLOCK                                                                                  \
    "FAKE_GPU_PERIOD_NS=52.08", "FAKE_GPU_DRIFT_PPM=500", "FAKE_GPU_VALID_BITS=36",                \
        "FAKE_GPU_WRAP_MS=300"

/* The limits are as wide as lavapipe is slow to start a batch, which a loaded machine adds to. */
#define WIDEST_US 2000

static const char *on_fake_gpu(const char *const *settings)
{
    return doctor((struct command){.layers = LAYER_FAKE_GPU, .env = settings}, 0);
}

static void assert_limits_hold(const char *output, const char *queue, double error_us)
{
    const char *line = line_of(output, queue);

    print_message("%.*s\n", (int)strcspn(line, "\n"), line);
    assert_between(number_after(line, "between "), error_us - WIDEST_US, error_us);
    assert_between(number_after(line, " and "), error_us, error_us + WIDEST_US);
    assert_int_equal(number_after(line, " by "), 240);
}

static void a_true_clock_is_found_true(void **state)
{
    const char *output = doctor((struct command){.stack = stack_of(state)}, 0);

    assert_limits_hold(output, "ok       family 0 (graphics), 64 bits", 0);
    assert_between(number_after(output, "1 ns a tick, drift "), -20, 20);
}

static void period_drift_and_wrap_are_measured_and_add_no_error(void **state)
{
    const char *output = on_fake_gpu(LIST(ODD_CLOCK));

    assert_limits_hold(output, "ok       family 0 (graphics), 36 bits", 0);
    assert_between(number_after(output, "52.08 ns a tick, drift "), 480, 520);
}

/* A calibration that is under 0.2 ms off is believed. The
 * trace would hide it, by keeping each slice between its submit and its fence. */
static void an_error_that_the_calibration_hides_is_found(void **state)
{
    double error_us = *(const double *)*state;
    const char *output =
        on_fake_gpu(LIST(ODD_CLOCK, scratch_printf("FAKE_GPU_SKEW_S=%f", -error_us / 1e6)));

    assert_contains(output, "ok       calibrated timestamps");
    assert_limits_hold(output, "family 0 (graphics)", error_us);

    /* On a loaded machine the limits can be too wide to prove that much. */
    const char *line = line_of(output, "family 0");
    if (number_after(line, "between ") > 100 || number_after(line, " and ") < -100)
        assert_contains(line, "PROBLEM  family 0");
}

static void a_calibration_that_is_far_off_is_measured_and_set_aside(void **state)
{
    const char *output = on_fake_gpu(LIST(ODD_CLOCK, "FAKE_GPU_SKEW_S=12"));

    assert_between(number_after(output, "PROBLEM  the driver's calibration is off by "), -12002,
                   -11998);
    assert_limits_hold(output, "ok       family 0", 0);
}

static void without_calibration_the_estimate_is_tested(void **state)
{
    const char *output = on_fake_gpu(LIST(ODD_CLOCK, "FAKE_GPU_CALIBRATION=none"));

    assert_contains(output, "PROBLEM  no calibrated timestamps");
    assert_limits_hold(output, "ok       family 0", 0);
}

static void each_kind_of_queue_is_tested(void **state)
{
    const char *output =
        on_fake_gpu(LIST("FAKE_GPU_QUEUES=graphics,compute/40,transfer,video,transfer/0"));

    assert_limits_hold(output, "family 0 (graphics), 64 bits", 0);
    assert_limits_hold(output, "family 1 (compute), 40 bits", 0);
    assert_limits_hold(output, "family 2 (transfer), 64 bits", 0);
    assert_lacks(output, "family 3");
    assert_contains(output, "note     family 4 (transfer): no timestamps");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_ON_BOTH_STACKS(a_true_clock_is_found_true),
        TEST(period_drift_and_wrap_are_measured_and_add_no_error),
        TEST_WITH(an_error_that_the_calibration_hides_is_found, "early", &(double){-190}),
        TEST_WITH(an_error_that_the_calibration_hides_is_found, "late", &(double){190}),
        TEST(a_calibration_that_is_far_off_is_measured_and_set_aside),
        TEST(without_calibration_the_estimate_is_tested),
        TEST(each_kind_of_queue_is_tested),
    };

    return RUN_TESTS(tests, NULL);
}
