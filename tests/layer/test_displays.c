/* When frames reached the fake GPU's display. */
#include "support/test.h"

#include <stdlib.h>

#define FRAMES 5
#define DISPLAYED "extract_arg(f.arg_set_id, 'debug.displayed_ns')"

static struct trace *trace_presents(const char *scenario, const char *setting)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("present"), scenario),
        .env = LIST(setting),
        .stack = STACK_CONDA,
        .layers = LAYER_FAKE_GPU,
    });

    assert_string_equal(trace->warnings, "");
    assert_int_equal(trace_count(trace, "frame"), FRAMES);
    return trace;
}

static void a_frame_has_the_display_time_that_the_program_read(void **state)
{
    struct trace *trace = trace_presents(*state, NULL);
    char *rest = (char *)trace->program->out;

    for (int i = 0; i < FRAMES; i++) {
        int64_t shown_ns =
            trace_int(trace,
                      "select " DISPLAYED " from slice f where category = 'frame' order by ts "
                      "limit 1 offset %d",
                      i);
        assert_between(shown_ns - strtoll(rest, &rest, 10), -110000, 110000);
    }
}

static void a_stage_before_the_display_is_no_display_time(void **state)
{
    assert_int_equal(
        trace_int(trace_presents("early-stages", NULL), "select count(" DISPLAYED ") from slice f"),
        0);
}

/* The fake GPU aborts if it is asked for the other clock. */
static void a_clock_that_the_device_does_not_offer_is_not_read(void **state)
{
    struct trace *trace = trace_presents("swapchain-local", "FAKE_GPU_LOCAL_CLOCKS=stage");

    assert_int_equal(trace_int(trace, "select count(" DISPLAYED ") from slice f"), 0);
}

static void a_present_wait_that_blocks_gives_the_display_time(void **state)
{
    struct trace *trace = trace_presents("waits", NULL);
    int64_t blocked = trace_slices(trace, "name = 'vkWaitForPresentKHR' and dur >= 50000");

    assert_between(blocked, 1, FRAMES);
    assert_int_equal(
        trace_int(trace, "select count(*) from slice f join slice w on w.ts + w.dur = " DISPLAYED
                         " where w.name = 'vkWaitForPresentKHR'"),
        blocked);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(a_frame_has_the_display_time_that_the_program_read, "GOOGLE", "google"),
        TEST_WITH(a_frame_has_the_display_time_that_the_program_read, "monotonic", "monotonic"),
        TEST_WITH(a_frame_has_the_display_time_that_the_program_read, "stage", "stage-local"),
        TEST_WITH(a_frame_has_the_display_time_that_the_program_read, "swapchain",
                  "swapchain-local"),
        TEST(a_stage_before_the_display_is_no_display_time),
        TEST(a_clock_that_the_device_does_not_offer_is_not_read),
        TEST(a_present_wait_that_blocks_gives_the_display_time),
    };

    return RUN_TESTS(tests, NULL);
}
