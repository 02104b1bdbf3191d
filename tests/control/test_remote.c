/* qprof start, stop and save, and the delay and duration, with the layer alone. */
#include "control.h"

/* Without a folder the commands go to every capture in sight, so they must see only the test's. */
#define ALONE "bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"

static struct trace *trace_game(const char *const *argv, const char *const *env)
{
    struct trace *trace = trace_command(&(struct command){.argv = argv,
                                                          .env = env,
                                                          .capture = scratch_path("capture"),
                                                          .stack = STACK_CONDA,
                                                          .foreign = true});

    assert_int_equal(trace_count(trace, "lost") + trace_count(trace, "gpu.unfinished"), 0);
    return trace;
}

static void a_stop_leaves_frames_out_until_the_next_start(void **state)
{
    struct trace *trace = trace_game(SCRIPTED("frames=10", "qprof=stop capture", "frames=30",
                                              "qprof=start capture", "frames=10"),
                                     LIST(WITH_QPROF));

    assert_string_equal(trace->warnings, "");
    assert_contains(trace->program->err, "capture: stopped\n");
    assert_string_equal(omissions(trace), "stopped");
    assert_true(has_events_of_frame(trace, 9) && has_events_of_frame(trace, 42));
    assert_int_equal(trace_slices(trace, "name glob 'Frame [23][0-8]'"), 0);
    assert_int_equal(trace_int(trace, "select count(*) from counter c join counter_track t on t.id "
                                      "= track_id where name glob 'Frame time*' and value > 550"),
                     0);
}

static void save_keeps_what_a_paused_capture_holds_and_needs_no_folder(void **state)
{
    struct trace *trace =
        trace_game(LIST(ALONE, TEST_PROGRAM("scripted"), "frames=15", "qprof=save", "frames=20"),
                   LIST(WITH_QPROF, "QPROF_PAUSED=1"));

    assert_true(has_events_of_frame(trace, 1) && has_events_of_frame(trace, 14));
    assert_between(trace_count(trace, "frame"), 15, 20);
}

static const char *report_of_game(const char *const *argv, const char *const *env)
{
    const char *capture = scratch_path("capture");

    run(&(struct command){
        .argv = argv, .env = env, .capture = capture, .stack = STACK_CONDA, .foreign = true});
    return report(capture);
}

static void a_freeze_that_outlasts_the_recording_is_at_least_as_long(void **state)
{
    const char *text = report_of_game(
        SCRIPTED("frames=5", "stall=1300", "qprof=stop capture", "stall=1500", "kill"),
        LIST(WITH_QPROF));

    assert_between(number_after(text, "It froze, with no frame for at least "), 1.2, 2.7);
    assert_contains(text, "then recording stopped");
}

static void a_freeze_that_began_before_the_recording_is_told(void **state)
{
    const char *text = report_of_game(
        SCRIPTED("frames=5", "stall=1500", "qprof=start capture", "stall=1400", "kill"),
        LIST(WITH_QPROF, "QPROF_PAUSED=1"));

    assert_between(number_after(text, "It froze, with no frame for at least "), 1.2, 2.7);
    assert_lacks(text, "then recording stopped");
    assert_lacks(text, "No Vulkan work");
    assert_lacks(text, "Nothing was presented");
}

static void the_flight_recorder_keeps_a_freeze_that_began_before_it(void **state)
{
    const char *text = report_of_game(
        SCRIPTED("frames=5", "stall=1500", "qprof=start capture", "stall=1800", "kill"),
        LIST(WITH_QPROF, "QPROF_PAUSED=1", "QPROF_KEEP_HITCHES=1"));

    assert_between(number_after(text, "It froze, with no frame for at least "), 1.6, 3.2);
}

static void a_game_that_has_closed_its_window_is_not_frozen(void **state)
{
    assert_lacks(
        report_of_game(SCRIPTED("itt", "frames=5", "close", "stall=1400", "kill"), LIST(COLLECTOR)),
        "froze");
}

/* Not on conda's driver, which would start the collector, and so its duration, before the layer. */
static void an_itt_file_that_ends_later_makes_no_freeze(void **state)
{
    const char *capture = scratch_path("capture");

    run_ok(&(struct command){.argv = SCRIPTED("frames=70", "itt", "frames=85"),
                             .env = LIST(COLLECTOR, "QPROF_DURATION=1.5"),
                             .capture = capture,
                             .display = true});
    assert_lacks(report(capture), "froze");
}

static void time_that_was_not_recorded_is_no_freeze(void **state)
{
    assert_lacks(report_of_game(SCRIPTED("frames=5", "qprof=stop capture", "frames=70", "stall=300",
                                         "qprof=start capture", "stall=200", "kill"),
                                LIST(WITH_QPROF)),
                 "froze");
}

static void a_delay_and_a_duration_choose_a_span(void **state)
{
    struct trace *trace =
        trace_game(SCRIPTED("frames=70"), LIST("QPROF_DELAY=0.6", "QPROF_DURATION=400ms"));

    assert_string_equal(trace->warnings, "");
    assert_string_equal(omissions(trace), "");
    assert_between(trace_real(trace, "select min(ts + dur) - (select min(ts) from slice where "
                                     "category = 'info') from slice where category = 'vulkan'"),
                   0.4e9, 0.9e9);
    assert_between(trace_count(trace, "frame"), 2, 30);
}

static void a_capture_that_never_started_says_so(void **state)
{
    struct trace *trace = trace_game(SCRIPTED("frames=3"), LIST("QPROF_PAUSED=1"));

    assert_contains(trace->warnings, "stopped all the time");
    assert_int_equal(trace_count(trace, "vulkan"), 0);
}

static void an_old_stop_in_the_folder_does_not_hold_for_the_next_run(void **state)
{
    trace_game(SCRIPTED("frames=3", "qprof=stop capture"), LIST(WITH_QPROF));
    assert_int_equal(trace_slices(trace_game(SCRIPTED("frames=9"), NULL), "name = 'Frame 8'"), 1);

    struct process *late = run(&(struct command){.argv = LIST(QPROF, "save", "capture")});
    assert_int_equal(late->status, 1);
    assert_string_equal(late->err, "qprof: capture: no capture is running there\n");
}

static void with_nothing_to_reach_they_fail_and_say_why(void **state)
{
    struct process *none = run(&(struct command){.argv = LIST(ALONE, QPROF, "start")});
    struct process *missing = run(&(struct command){.argv = LIST(QPROF, "stop", "nowhere")});

    assert_int_equal(none->status, 1);
    assert_contains(none->err, "no capture of yours is running");
    assert_int_equal(missing->status, 1);
    assert_string_equal(missing->err, "qprof: nowhere: No such file or directory\n");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_stop_leaves_frames_out_until_the_next_start),
        TEST(save_keeps_what_a_paused_capture_holds_and_needs_no_folder),
        TEST(a_freeze_that_outlasts_the_recording_is_at_least_as_long),
        TEST(a_freeze_that_began_before_the_recording_is_told),
        TEST(the_flight_recorder_keeps_a_freeze_that_began_before_it),
        TEST(a_game_that_has_closed_its_window_is_not_frozen),
        TEST(an_itt_file_that_ends_later_makes_no_freeze),
        TEST(time_that_was_not_recorded_is_no_freeze),
        TEST(a_delay_and_a_duration_choose_a_span),
        TEST(a_capture_that_never_started_says_so),
        TEST(an_old_stop_in_the_folder_does_not_hold_for_the_next_run),
        TEST(with_nothing_to_reach_they_fail_and_say_why),
    };

    return RUN_TESTS(tests, NULL);
}
