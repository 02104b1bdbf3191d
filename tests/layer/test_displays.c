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

/* *state is a variable that tells of Xwayland, or unsets it. */
static void on_x11_a_frame_has_the_time_of_its_present_event(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("present"), "x11"),
        .env = LIST(*state),
        .capture = scratch_path("capture"),
        .layers = LAYER_FAKE_GPU,
        .display = true,
    });
    char *told = (char *)trace->program->out;
    char *recorded = (char *)trace_text(
        trace, "select ifnull(" DISPLAYED ", 0) from slice f where category = 'frame' order by ts");
    int counts[2] = {0};

    for (int i = 0; i < 40; i++) {
        int64_t told_ns = strtoll(told, &told, 10), recorded_ns = strtoll(recorded, &recorded, 10);
        if (recorded_ns)
            assert_int_equal(recorded_ns, told_ns);
        counts[i / 20] += recorded_ns != 0;
    }
    assert_true(counts[0] && counts[1]);

    const char *report = run_ok(&(struct command){.argv = LIST(QPROF, "report", "capture")})->out;
    assert_between(number_after(report, "\nScreen "), 45, 75);
    assert_int_equal(count_occurrences(report, "Xwayland's"), strchr(*state, '=') != NULL);
}

static void under_gamescope_the_present_mode_is_not_trusted(void **state)
{
    assert_string_equal(trace_text(trace_presents("waits", "GAMESCOPE_WAYLAND_DISPLAY=gamescope-0"),
                                   "select distinct extract_arg(arg_set_id, 'debug.present_mode') "
                                   "from slice where category = 'frame'"),
                        "chosen by gamescope");
}

static void by_default_the_driver_is_asked_for_no_times(void **state)
{
    assert_int_equal(
        trace_int(trace_presents("unaware", NULL), "select count(" DISPLAYED ") from slice f"), 0);
}

/* A swapchain's last time is never read. The fake GPU shows a frame 2.3 ms into its present. */
static void the_layer_can_turn_present_timing_on(void **state)
{
    struct trace *trace = trace_presents("unaware", "QPROF_PRESENT_TIMING=1");

    assert_int_equal(trace_int(trace, "select count(*) from slice f where " DISPLAYED
                                      " - 2300000 between ts and ts + dur + 110000"),
                     FRAMES - 2);
}

/* A wait that began too late to block tells nothing. */
static void the_layer_can_turn_present_wait_on(void **state)
{
    struct trace *trace = trace_presents("unaware", "QPROF_PRESENT_WAIT=1");

    assert_between(trace_int(trace, "select count(" DISPLAYED ") from slice f"), 1, FRAMES);
    assert_int_equal(
        trace_int(trace, "select count(*) from slice f where " DISPLAYED " < ts + dur"), 0);
    assert_int_equal(trace_slices(trace, "name = 'vkWaitForPresentKHR'"), 0);
}

/* The program checks that it gets each of its reports. */
static void the_layer_leaves_present_timing_to_a_program_that_uses_it(void **state)
{
    assert_int_equal(trace_int(trace_presents("monotonic", "QPROF_PRESENT_TIMING=1"),
                               "select count(" DISPLAYED ") from slice f"),
                     FRAMES);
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
        TEST_WITH(on_x11_a_frame_has_the_time_of_its_present_event, "Xorg", "WAYLAND_DISPLAY"),
        TEST_WITH(on_x11_a_frame_has_the_time_of_its_present_event, "Xwayland",
                  "WAYLAND_DISPLAY=none"),
        TEST(under_gamescope_the_present_mode_is_not_trusted),
        TEST(by_default_the_driver_is_asked_for_no_times),
        TEST(the_layer_can_turn_present_timing_on),
        TEST(the_layer_can_turn_present_wait_on),
        TEST(the_layer_leaves_present_timing_to_a_program_that_uses_it),
    };

    return RUN_TESTS(tests, NULL);
}
