/* Queues and families that lavapipe lacks. */
#include "support/test.h"

#define QUEUES(scenario) LIST(TEST_PROGRAM("queues"), scenario)

/* The number of GPU slices on each queue's track, in the order of first use. */
static const char *slices_by_queue(struct trace *trace)
{
    return trace_text(trace, "select count(*) from slice join track on track.id = track_id where "
                             "category = 'gpu' group by track.name order by min(ts)");
}

static void every_family_with_timestamps_is_timed(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = QUEUES("each"),
        .env = LIST("FAKE_GPU_QUEUES=graphics*2,compute,transfer*2,video"),
        .stack = stack_of(state),
        .layers = LAYER_FAKE_GPU,
    });

    assert_string_equal(slices_by_queue(trace), "10\n10\n10\n10\n10\n10");
    assert_int_equal(number_after(trace->program->err, "waits="), 60);
}

static void a_family_with_zero_valid_bits_goes_untimed(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = QUEUES("each"),
        .env = LIST("FAKE_GPU_QUEUES=graphics,compute/0,transfer/0"),
        .stack = STACK_CONDA,
        .layers = LAYER_FAKE_GPU,
    });

    assert_string_equal(slices_by_queue(trace), "10");
    assert_int_equal(trace_count(trace, "gpu.untimed"), 20);
    assert_contains(trace->warnings, "timestamps");
}

static void a_family_that_takes_no_timestamp_command_goes_untimed(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = QUEUES("each"),
        .env = LIST("FAKE_GPU_QUEUES=graphics,sparse/64"),
        .layers = LAYER_FAKE_GPU,
    });

    assert_string_equal(slices_by_queue(trace), "10");
    assert_int_equal(trace_count(trace, "gpu.untimed"), 10);
}

static void a_reused_query_never_gives_its_old_value(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = QUEUES("uneven"),
        .env = LIST(*state, "FAKE_GPU_FILL_US=500"),
        .layers = LAYER_FAKE_GPU,
    });

    /* An old value would put a batch before its own submit, or make a long one short. */
    assert_int_equal(
        trace_int(trace,
                  "with numbered as (select ts, dur, category, row_number() over (partition by "
                  "category order by ts) - 1 as number from slice where category = 'gpu' or name = "
                  "'vkQueueSubmit') select count(*) from numbered batch join numbered submit using "
                  "(number) where batch.category = 'gpu' and submit.category = 'vulkan' and "
                  "batch.ts >= submit.ts and batch.dur >= iif(number %% 7, 500000, 4000000)"),
        600);
}

static void queues_that_run_at_once_overlap_in_the_trace(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = QUEUES("at-once"),
        .env = LIST("FAKE_GPU_QUEUES=graphics,compute,transfer", "FAKE_GPU_FILL_US=400000"),
        .layers = LAYER_FAKE_GPU,
    });

    assert_string_equal(slices_by_queue(trace), "1\n1\n1");
    assert_true(trace_int(trace, "select min(ts + dur) - max(ts) from slice where category = "
                                 "'gpu'") > 0);
}

static void threads_that_wait_on_one_queue_hold_up_no_other(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = QUEUES("one-held"),
        .env = LIST("FAKE_GPU_QUEUES=graphics*2"),
        .layers = LAYER_FAKE_GPU,
    });

    assert_string_equal(slices_by_queue(trace), "10\n1");
}

static void a_queue_that_is_fetched_again_keeps_its_track(void **state)
{
    struct trace *trace = trace_validated(&(struct command){.argv = QUEUES("fetched-again")});

    assert_string_equal(slices_by_queue(trace), "6");
    assert_int_equal(trace_int(trace, "select count(distinct extract_arg(arg_set_id, "
                                      "'debug.batch')) from slice where category = 'gpu'"),
                     6);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_ON_BOTH_STACKS(every_family_with_timestamps_is_timed),
        TEST(a_family_with_zero_valid_bits_goes_untimed),
        TEST(a_family_that_takes_no_timestamp_command_goes_untimed),
        TEST_WITH(a_reused_query_never_gives_its_old_value, "graphics", "FAKE_GPU_QUEUES=graphics"),
        TEST_WITH(a_reused_query_never_gives_its_old_value, "transfer only",
                  "FAKE_GPU_QUEUES=graphics,transfer"),
        TEST(queues_that_run_at_once_overlap_in_the_trace),
        TEST(threads_that_wait_on_one_queue_hold_up_no_other),
        TEST(a_queue_that_is_fetched_again_keeps_its_track),
    };

    return RUN_TESTS(tests, NULL);
}
