/* The rules for putting timestamps around a batch. */
#include "support/test.h"

#define BATCHES(scenario) LIST(TEST_PROGRAM("batches"), scenario)

static void the_driver_sees_no_more_submits_waits_or_simultaneous_use(void **state)
{
    struct command command = {.argv = BATCHES("shapes"), .layers = LAYER_FAKE_GPU};
    const char *without = run_ok(&command)->err;
    struct trace *trace = trace_command(&command);
    const char *with = trace->program->err;

    assert_int_equal(trace_count(trace, "gpu"), 11);
    assert_int_equal(number_after(with, "submits="), 12);
    assert_int_equal(number_after(with, "batches="), 13);
    assert_int_equal(number_after(with, "simultaneous_use="), 0);
    assert_int_equal(number_after(with, "live_objects="), 0);

    /* In vkDestroyDevice, it must see that the fences it lent are done before it destroys them. */
    assert_between(number_after(with, "waits=") - number_after(without, "waits="), 0, 1);
}

static void timestamps_are_written_where_a_semaphore_holds_them_back(void **state)
{
    struct trace *trace =
        trace_command(&(struct command){.argv = BATCHES("shapes"), .layers = LAYER_FAKE_GPU});

    assert_int_equal(trace_count(trace, "gpu"), 11);
    assert_int_equal(number_after(trace->program->err, "early_timestamps="), 0);
}

static void each_batch_with_command_buffers_has_one_slice(void **state)
{
    struct trace *trace =
        trace_validated(&(struct command){.argv = BATCHES("shapes"), .stack = stack_of(state)});

    assert_int_equal(trace_count(trace, "gpu"), 11);
    assert_int_equal(trace_count(trace, "gpu.untimed"), 0);
    assert_int_equal(trace_slices(trace, "name = 'vkQueueSubmit'"), 11);
    assert_int_equal(trace_slices(trace, "name = 'vkQueueSubmit2'"), 1);
}

static void a_batch_of_any_size_runs_whole_and_in_order(void **state)
{
    struct trace *trace =
        trace_validated(&(struct command){.argv = BATCHES("sizes"), .stack = stack_of(state)});

    assert_int_equal(trace_count(trace, "gpu"), 40);
    assert_int_equal(trace_slices(trace, "name = 'vkQueueSubmit'"), 20);
    assert_int_equal(trace_slices(trace, "name = 'vkQueueSubmit2'"), 20);
}

static void no_fence_is_added_while_slots_are_plentiful(void **state)
{
    struct trace *trace =
        trace_command(&(struct command){.argv = BATCHES("bursts"), .layers = LAYER_FAKE_GPU});

    assert_int_equal(trace_count(trace, "gpu"), 1500);
    /* Those of the first and largest burst, whose spacing doubles. */
    assert_between(number_after(trace->program->err, "fenced="), 1, 6);
}

static void a_batch_that_waits_before_the_signal_begins_after_it(void **state)
{
    struct trace *trace = trace_validated(
        &(struct command){.argv = BATCHES("wait-before-signal"), .stack = stack_of(state)});
    double released_ns = number_after(trace->program->out, "released at");

    assert_int_equal(trace_count(trace, "gpu"), 10);
    assert_int_equal(trace_slices(trace, "category = 'gpu' and ts < %.0f", released_ns), 0);
}

static void with_no_free_slot_batches_go_untimed_and_timing_resumes(void **state)
{
    struct trace *trace =
        trace_command(&(struct command){.argv = BATCHES("flood"), .layers = LAYER_FAKE_GPU});
    double calm_ns = number_after(trace->program->out, "calm at");
    int64_t untimed = trace_count(trace, "gpu.untimed");

    assert_true(untimed > 0);
    assert_int_equal(trace_count(trace, "gpu") + untimed, 10005);
    assert_int_equal(trace_slices(trace, "category = 'gpu' and ts > %.0f", calm_ns), 5);
    assert_contains(trace->warnings, "too many batches were in flight");
}

static void device_group_masks_grow_with_the_command_buffers(void **state)
{
    struct trace *trace = trace_validated(
        &(struct command){.argv = BATCHES("device-group"), .stack = stack_of(state)});

    assert_int_equal(trace_count(trace, "gpu"), 2);
}

static void a_frame_boundary_or_a_latency_id_may_precede_the_masks(void **state)
{
    struct trace *trace = trace_command(&(struct command){.argv = BATCHES("tagged-device-group")});

    assert_int_equal(trace_count(trace, "gpu"), 1);
}

static void unknown_and_read_only_structures_pass_through(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = BATCHES("unknown-structures"),
        .env = LIST("FAKE_GPU_QUEUES=graphics,transfer"),
        .stack = STACK_CONDA,
        .layers = LAYER_VALIDATION | LAYER_FAKE_GPU,
    });
    const char *messages = trace->program->out;

    /* Validation objects to each of the three, which shows that they arrived, and to no more. */
    assert_int_equal(count_occurrences(messages, "unknown VkStructureType (1999999000)"), 3);
    assert_int_equal(count_occurrences(messages, "Validation Error"), 3);
    assert_int_equal(trace_count(trace, "gpu"), 1);
    assert_int_equal(trace_count(trace, "gpu.untimed"), 1);
}

static void host_query_reset_is_enabled_without_a_clash_of_features(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = BATCHES("features"),
        .env = LIST("FAKE_GPU_QUEUES=graphics,transfer"),
        .stack = stack_of(state),
        .layers = LAYER_FAKE_GPU,
    });

    assert_int_equal(trace_count(trace, "gpu"), 6 * 3);
}

static void assert_all_untimed(const char *scenario, const char *queues, const char *reason)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = BATCHES(scenario), .env = LIST(queues), .layers = LAYER_FAKE_GPU});

    assert_int_equal(trace_slices(trace,
                                  "category = 'gpu.untimed' and extract_arg(arg_set_id, "
                                  "'debug.reason') glob '*%s*'",
                                  reason),
                     3);
}

static void without_host_query_reset_a_transfer_queue_goes_untimed(void **state)
{
    assert_all_untimed("features-out-of-reach", "FAKE_GPU_QUEUES=graphics,transfer",
                       "hostQueryReset");
}

static void a_group_of_several_gpus_goes_untimed(void **state)
{
    assert_all_untimed("two-gpus", "FAKE_GPU_QUEUES=graphics", "group");
}

static void a_protected_batch_goes_untimed(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = BATCHES("protected"), .stack = stack_of(state), .layers = LAYER_FAKE_GPU});

    assert_int_equal(trace_count(trace, "gpu"), 1);
    assert_contains(trace_text(trace, "select extract_arg(arg_set_id, 'debug.reason') from slice "
                                      "where category = 'gpu.untimed'"),
                    "protected");
}

/* Only the newer validation layers check this. */
static void nothing_goes_between_the_parts_of_a_suspended_render_pass(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = BATCHES("suspended-pass"),
        .env = LIST("QPROF_RENDER_PASSES=1"),
        .stack = STACK_CONDA,
    });

    assert_int_equal(trace_count(trace, "gpu"), 2);
}

static void a_sparse_bind_is_recorded_but_not_timed(void **state)
{
    struct trace *trace =
        trace_validated(&(struct command){.argv = BATCHES("sparse-bind"), .stack = STACK_CONDA});

    assert_int_equal(trace_slices(trace, "name = 'vkQueueBindSparse'"), 1);
    assert_int_equal(trace_count(trace, "gpu"), 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_driver_sees_no_more_submits_waits_or_simultaneous_use),
        TEST(timestamps_are_written_where_a_semaphore_holds_them_back),
        TEST_ON_BOTH_STACKS(each_batch_with_command_buffers_has_one_slice),
        TEST_ON_BOTH_STACKS(a_batch_of_any_size_runs_whole_and_in_order),
        TEST(no_fence_is_added_while_slots_are_plentiful),
        TEST_ON_BOTH_STACKS(a_batch_that_waits_before_the_signal_begins_after_it),
        TEST(with_no_free_slot_batches_go_untimed_and_timing_resumes),
        TEST_ON_BOTH_STACKS(device_group_masks_grow_with_the_command_buffers),
        TEST(a_frame_boundary_or_a_latency_id_may_precede_the_masks),
        TEST(unknown_and_read_only_structures_pass_through),
        TEST_ON_BOTH_STACKS(host_query_reset_is_enabled_without_a_clash_of_features),
        TEST(without_host_query_reset_a_transfer_queue_goes_untimed),
        TEST(a_group_of_several_gpus_goes_untimed),
        TEST_ON_BOTH_STACKS(a_protected_batch_goes_untimed),
        TEST(nothing_goes_between_the_parts_of_a_suspended_render_pass),
        TEST(a_sparse_bind_is_recorded_but_not_timed),
    };

    return RUN_TESTS(tests, NULL);
}
