/* Whatever fails, the program runs on, and the trace says what is missing. */
#include "support/test.h"

#include <sys/stat.h>

#define FAILURES(scenario) LIST(TEST_PROGRAM("failures"), scenario)

static const char *run_allocations(const char *capture, const char *setting)
{
    struct process *program = run_ok(&(struct command){
        .argv = FAILURES("allocations"),
        .env = LIST("FAKE_GPU_QUEUES=graphics,transfer", setting),
        .capture = capture,
        .layers = LAYER_FAKE_GPU,
    });

    assert_int_equal(number_after(program->err, "submits="), 6);
    assert_int_equal(number_after(program->err, "live_objects="), 0);
    return program->err;
}

static void any_vulkan_allocation_of_the_layer_may_fail(void **state)
{
    const char *capture = scratch_path("capture");
    int total = (int)number_after(run_allocations(capture, NULL), "allocations=");
    int runs = 1;

    assert_between(total, 10, 100);
    for (int number = 1; number <= total; number++, runs++)
        run_allocations(capture, scratch_printf("%s=%d", (const char *)*state, number));

    struct trace *trace = trace_convert(capture);
    int64_t untimed = trace_count(trace, "gpu.untimed");
    assert_true(untimed > 0);
    assert_int_equal(trace_count(trace, "gpu") + untimed, 6 * runs);
}

static void a_submit_that_fails_leaves_no_batch_and_uses_up_nothing(void **state)
{
    struct trace *trace = trace_command(
        &(struct command){.argv = FAILURES("refused-submits"), .layers = LAYER_FAKE_GPU});

    assert_int_equal(trace_slices(trace, "name = 'vkQueueSubmit'"), 310);
    assert_int_equal(trace_slices(trace, "category glob 'gpu*'"), 10);
    assert_int_equal(trace_count(trace, "gpu"), 10);
}

static void after_device_loss_the_trace_shows_which_batches_never_finished(void **state)
{
    struct trace *trace =
        trace_command(&(struct command){.argv = FAILURES(*state), .layers = LAYER_FAKE_GPU});

    assert_string_equal(
        trace_text(trace, "select group_concat(category, ' ') from (select * from "
                          "slice where category in ('gpu', 'gpu.unfinished') order "
                          "by extract_arg(arg_set_id, 'debug.batch'))"),
        "gpu gpu gpu gpu gpu gpu.unfinished gpu.unfinished gpu.unfinished gpu.unfinished");
    assert_between(trace_int(trace, "select end_ts - start_ts from trace_bounds"), 0, 120e9);
    assert_contains(trace->warnings, "lost");
    assert_int_equal(number_after(trace->program->err, "live_objects="), 0);
}

static int64_t lost_events(struct trace *trace)
{
    assert_contains(trace->warnings, "lost");
    return trace_int(trace, "select sum(extract_arg(arg_set_id, 'debug.events')) from slice where "
                            "category = 'lost'");
}

static void a_full_disk_drops_events_and_counts_them(void **state)
{
    struct trace *trace = trace_command(&(struct command){.argv = FAILURES("disk-full")});

    assert_int_equal(count_occurrences(trace->program->err, "\n"), 1);

    /* Each of the 1,000 batches is submitted, waited for and has its fence reset. */
    assert_true(trace_count(trace, "vulkan") + lost_events(trace) >= 3000);
    assert_true(trace_count(trace, "vulkan") < 3000);
}

static void recording_resumes_when_the_disk_has_room_again(void **state)
{
    struct trace *trace =
        trace_command(&(struct command){.argv = FAILURES("disk-full-for-a-while")});
    double space_ns = number_after(trace->program->out, "space at");

    assert_true(lost_events(trace) > 0);
    assert_int_equal(trace_slices(trace, "category = 'gpu' and ts > %.0f", space_ns), 10);
}

static void an_unwritable_folder_costs_one_line_on_standard_error(void **state)
{
    const char *folder = scratch_path("closed");

    assert_int_equal(mkdir(folder, 0555), 0);
    struct process *program = run_ok(&(struct command){
        .argv = LIST(TEST_PROGRAM("submit"), "200"), .capture = folder, .unprivileged = true});

    assert_int_equal(count_occurrences(program->err, "\n"), 1);
    assert_contains(program->err, folder);
    assert_contains(program->err, "Permission denied");
}

static void a_full_ring_drops_events_and_counts_them(void **state)
{
    struct trace *trace = trace_command(
        &(struct command){.argv = FAILURES("burst"), .env = LIST("QPROF_BUFFER_KB=4")});
    int64_t kept = trace_slices(trace, "name = 'vkResetFences'");

    /* A few of the layer's own readings are lost with them. */
    assert_true(kept < 20000);
    assert_between(kept + lost_events(trace), 20003, 20100);
    assert_int_equal(trace_count(trace, "gpu"), 3);
}

static void a_driver_may_refuse_the_extensions_that_the_layer_adds(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("submit"), "3", "0"),
        .env = LIST("FAKE_GPU_REFUSE_EXTRAS=1"),
        .stack = stack_of(state),
        .layers = LAYER_FAKE_GPU,
    });

    assert_int_equal(trace_count(trace, "gpu"), 3);
    assert_contains(trace->warnings, "no calibrated timestamps");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(any_vulkan_allocation_of_the_layer_may_fail, "once", "FAKE_GPU_FAIL_ONLY"),
        TEST_WITH(any_vulkan_allocation_of_the_layer_may_fail, "for good", "FAKE_GPU_FAIL_FROM"),
        TEST(a_submit_that_fails_leaves_no_batch_and_uses_up_nothing),
        TEST_WITH(after_device_loss_the_trace_shows_which_batches_never_finished, "noticed at once",
                  "device-loss"),
        TEST_WITH(after_device_loss_the_trace_shows_which_batches_never_finished, "noticed late",
                  "unnoticed-device-loss"),
        TEST(a_full_disk_drops_events_and_counts_them),
        TEST(recording_resumes_when_the_disk_has_room_again),
        TEST(an_unwritable_folder_costs_one_line_on_standard_error),
        TEST(a_full_ring_drops_events_and_counts_them),
        TEST_ON_BOTH_STACKS(a_driver_may_refuse_the_extensions_that_the_layer_adds),
    };

    return RUN_TESTS(tests, NULL);
}
