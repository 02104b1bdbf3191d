/* How the layer gets its timestamps from the device. */
#include "support/test.h"

static double copies_in(const char *scenario, const char *device)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = LIST(TEST_PROGRAM("readback"), scenario),
        .env = LIST(device),
        .stack = STACK_CONDA,
        .layers = LAYER_FAKE_GPU,
    });

    assert_int_equal(trace_slices(trace, "category = 'gpu' and dur > 0 and "
                                         "extract_arg(arg_set_id, 'debug.inferred') is null"),
                     50);
    assert_int_equal(number_after(trace->program->err, "waits="), 50);
    return number_after(trace->program->err, "query_copies=");
}

static void a_gpu_is_read_on_the_host(void **state)
{
    assert_int_equal(copies_in(*state, "FAKE_GPU_CPU=0"), 0);
}

static void a_cpu_device_copies_on_its_queue(void **state)
{
    assert_true(copies_in("plain", "FAKE_GPU_CPU=1") > 0);
}

static void so_does_a_gpu_without_host_query_reset(void **state)
{
    assert_true(copies_in("unknown-structure", "FAKE_GPU_CPU=0") > 0);
}

static void a_device_that_is_made_in_an_exit_handler_is_calibrated(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("readback"), "in-exit-handler"), .layers = LAYER_FAKE_GPU});

    assert_int_equal(trace_count(trace, "gpu"), 100);
    assert_string_equal(trace->warnings, "");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(a_gpu_is_read_on_the_host, "no features", "plain"),
        TEST_WITH(a_gpu_is_read_on_the_host, "a chain of features", "features"),
        TEST(a_cpu_device_copies_on_its_queue),
        TEST(so_does_a_gpu_without_host_query_reset),
        TEST(a_device_that_is_made_in_an_exit_handler_is_calibrated),
    };

    return RUN_TESTS(tests, NULL);
}
