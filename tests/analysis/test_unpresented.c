/* The frames of programs that never present: those that they mark, and those that are inferred. */
#include "readers.h"
#include "support/test.h"

#define MAIN "j['processes'][0]"
#define STALLS "[h['frame'] for h in " MAIN "['hitches'] if h['duration_ms'] > 390]"

static const char *record(const char *scenario, enum stack stack, const char *setting)
{
    const char *capture = scratch_unique_path("capture");

    run_ok(&(struct command){.argv = LIST(TEST_PROGRAM("unpresented"), scenario),
                             .env = LIST(setting),
                             .capture = capture,
                             .stack = stack});
    return capture;
}

static const char *report(const char *capture, const char *option, const char *other)
{
    return run_ok(&(struct command){.argv = LIST(QPROF, "report", capture, option, other)})->out;
}

static void check_marked(const char *capture)
{
    const char *json = report(capture, "--json", NULL);

    assert_string_equal(json_eval(json, MAIN "['frames']['name']"), "Marked frames");
    assert_string_equal(json_eval(json, MAIN "['frames']['count']"), "59");
    assert_string_equal(json_eval(json, STALLS), "[40]");
}

static void frame_boundaries_end_frames_on_drivers_that_lack_the_extension(void **state)
{
    const char *capture = record("marked", STACK_DEBIAN, NULL);

    check_marked(capture);
    assert_string_equal(trace_text(trace_convert(capture),
                                   "select extract_arg(arg_set_id, 'debug.frame_id') from slice "
                                   "where category = 'frame' and name = 'Frame 40'"),
                        "1040");
    check_marked(record("marked", STACK_CONDA, NULL));
}

static void the_flight_recorder_keeps_every_marked_frame(void **state)
{
    check_marked(record("marked", STACK_DEBIAN, "QPROF_KEEP_HITCHES=1"));
}

static void a_loop_gets_inferred_frames_in_every_output(void **state)
{
    const char *capture = record("unmarked", STACK_DEBIAN, NULL);
    const char *json = report(capture, "--json", NULL);

    assert_valid_json(json, "report");
    assert_string_equal(json_eval(json, STALLS), "[39]");
    assert_string_equal(json_eval(report(capture, "--json", "--around-hitches"), STALLS), "[39]");
    assert_contains(report(capture, NULL, NULL), "Frames are inferred");
    assert_contains(report(capture, "--frame=39", NULL), "39");
    assert_string_equal(csv_eval(report(capture, "--csv", NULL), "len(rows)"), "59");
    assert_string_equal(trace_text(trace_convert(capture),
                                   "select count(*) from slice where category = 'frame' and "
                                   "extract_arg(arg_set_id, 'debug.submits') = 3"),
                        "59");
}

static void a_capture_that_is_read_in_part_has_the_same_inferred_frames(void **state)
{
    const char *capture = record("unmarked", STACK_DEBIAN, NULL);
    const char *json = report(capture, "--json", "--read-limit=16K");
    struct process *one = run_ok(&(struct command){
        .argv = LIST(QPROF, "report", capture, "--frame=39", "--read-limit=16K")});

    assert_contains(json, "frames_in_part");
    assert_string_equal(json_eval(json, MAIN "['frames']['count']"), "59");
    assert_string_equal(json_eval(json, STALLS), "[39]");
    assert_contains(one->err, "around frame 39");
    assert_string_equal(one->out, report(capture, "--frame=39", NULL));
}

static void a_rest_is_neither_a_hitch_nor_a_freeze(void **state)
{
    const char *capture = scratch_unique_path("capture");

    run(&(struct command){.argv = LIST(TEST_PROGRAM("unpresented"), "resting"),
                          .capture = capture});

    const char *json = report(capture, "--json", NULL);
    assert_string_equal(json_eval(json, MAIN "['frames']['count']"), "58");
    assert_string_equal(json_eval(json, MAIN "['frames']['max_ms'] < 1100"), "True");
    assert_string_equal(json_eval(json, MAIN ".get('freeze')"), "None");
    assert_string_equal(csv_eval(report(capture, "--csv", NULL), "rows[-1]['frame']"), "58");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(frame_boundaries_end_frames_on_drivers_that_lack_the_extension),
        TEST(the_flight_recorder_keeps_every_marked_frame),
        TEST(a_loop_gets_inferred_frames_in_every_output),
        TEST(a_capture_that_is_read_in_part_has_the_same_inferred_frames),
        TEST(a_rest_is_neither_a_hitch_nor_a_freeze),
    };

    return RUN_TESTS(tests, NULL);
}
