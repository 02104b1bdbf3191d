/* `qprof gpu-test`, on clocks whose error is known. */
#include "doctor_support.h"

#define ODD_CLOCK                                                                                  \
    "FAKE_GPU_PERIOD_NS=52.08", "FAKE_GPU_DRIFT_PPM=500", "FAKE_GPU_VALID_BITS=36",                \
        "FAKE_GPU_WRAP_MS=300"

static const char *gpu_test(struct command command, const char *pairs, int status)
{
    command.argv = LIST(QPROF, "gpu-test", "--pairs", pairs);

    const struct process *process = run(&command);
    if (process->status != status)
        fail_test("the status is %d:\n%s%s", process->status, process->out, process->err);
    assert_string_equal(process->err, "");
    assert_contains(process->out, status ? "The test failed:\n- " : "The GPU times held.\n");
    return process->out;
}

static const char *on_fake_gpu(const char *const *settings, int status)
{
    return gpu_test((struct command){.layers = LAYER_FAKE_GPU, .env = settings}, "0", status);
}

static void it_names_the_card_and_measures_times_and_costs(void **state)
{
    const char *output = gpu_test((struct command){.unprivileged = true}, "1", 0);
    const char *costs = line_of(line_of(output, "frame with 2,000 labels"), "| 0 (graphics) |");

    assert_contains(line_of(output, "| 0 | llvmpipe"), "| software | llvmpipe Mesa ");
    assert_contains(output, "| 0 (graphics) | held | 1 ns, 64 bits, ");
    assert_true(number_after(costs, "(graphics) | ") > 0);
    assert_int_equal(count_occurrences(costs, " to "), 3);
    assert_contains(costs, "% |\n");
}

static void the_probe_uses_vulkan_validly(void **state)
{
    const char *script = "for action in 'describe 0' 'times 0.0' 'times 0.1'; do"
                         " \"$0\" $action; done";
    const struct process *probe = run_ok(&(struct command){
        .argv = LIST("sh", "-ec", script, BUILD_DIR "/lib/qprof/probe"),
        .env = LIST("FAKE_GPU_QUEUES=graphics,transfer"),
        .layers = LAYER_VALIDATION | LAYER_FAKE_GPU,
        .foreign = true,
    });

    assert_int_equal(count_occurrences(probe->out, "probe: batch "), 480);
    assert_int_equal(count_occurrences(probe->out, "probe: "), count_occurrences(probe->out, "\n"));
}

static void each_kind_of_queue_holds_on_an_odd_clock(void **state)
{
    const char *output =
        on_fake_gpu(LIST(ODD_CLOCK, "FAKE_GPU_QUEUES=graphics,compute,transfer,transfer/0"), 0);

    assert_between(number_after(output, "| 0 (graphics) | held | 52.08 ns, 36 bits, "), 480, 520);
    assert_contains(output, "| 1 (compute) | held |");
    assert_contains(output, "| 2 (transfer) | held |");
    assert_contains(output, "| 3 (transfer) | no timestamps |");
}

static void a_wrong_calibration_fails_and_is_measured(void **state)
{
    const char *output = on_fake_gpu(LIST(ODD_CLOCK, "FAKE_GPU_SKEW_S=0.02"), 1);

    assert_contains(output, "| 0 (graphics) | FAILED |");
    assert_between(number_after(output, "calibration is off by "), -22, -18);
}

/* qprof follows the calibration, so only the program's own arithmetic shows this. */
static void a_period_that_is_far_off_fails(void **state)
{
    const char *output = on_fake_gpu(LIST("FAKE_GPU_DRIFT_PPM=9000000"), 1);

    assert_contains(output, "slices miss the program's own timestamps");
}

static void without_calibration_lengths_and_fences_are_checked(void **state)
{
    assert_contains(on_fake_gpu(LIST("FAKE_GPU_CALIBRATION=none"), 0),
                    "| held | 1 ns, 64 bits, inferred |");
}

static void it_fails_where_nothing_can_be_checked(void **state)
{
    assert_contains(gpu_test((struct command){.env = LIST("QPROF_DISABLE=1")}, "0", 1),
                    "nothing was captured");
    assert_contains(gpu_test((struct command){.env = LIST("VK_DRIVER_FILES=/dev/null")}, "0", 1),
                    "no Vulkan driver");
    assert_contains(on_fake_gpu(LIST("FAKE_GPU_QUEUES=graphics/0"), 1), "no queue has timestamps");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(it_names_the_card_and_measures_times_and_costs),
        TEST(the_probe_uses_vulkan_validly),
        TEST(each_kind_of_queue_holds_on_an_odd_clock),
        TEST(a_wrong_calibration_fails_and_is_measured),
        TEST(a_period_that_is_far_off_fails),
        TEST(without_calibration_lengths_and_fences_are_checked),
        TEST(it_fails_where_nothing_can_be_checked),
    };

    return RUN_TESTS(tests, NULL);
}
