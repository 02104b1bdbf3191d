/* qprof-demo, and what qprof makes of it. */
#include "support/test.h"

static const char *screenshot(struct command command, const char *seed, size_t *size)
{
    const char *path = scratch_unique_path("frame.ppm");

    /* With seed 1, the last frame is the one with smoke. */
    command.argv =
        LIST(QPROF_DEMO, "--frames", "34", "--causes", "gpu", "--seed", seed, "--screenshot", path);
    run_ok(&command);
    return scratch_read(path, size);
}

static void pixels_are_the_same_with_the_layer_on_and_off(void **state)
{
    struct command command = {.env = LIST("QPROF_RENDER_PASSES=1"), .stack = stack_of(state)};
    size_t size, size_with;
    const char *without = screenshot(command, "1", &size);
    const char *other = screenshot(command, "2", NULL);
    command.capture = scratch_path("capture");
    const char *with = screenshot(command, "1", &size_with);

    assert_int_equal(size_with, size);
    assert_true(memcmp(with, without, size) == 0);
    assert_true(memcmp(other, without, size) != 0);
    assert_int_equal(trace_count(trace_convert(command.capture), "frame"), 34);
}

static void its_stutters_show_in_the_frames_that_it_names(void **state)
{
    struct process *record =
        run_ok(&(struct command){.argv = LIST(QPROF, "record", "-o", "capture", "--", QPROF_DEMO,
                                              "--frames", "105", "--causes", "gpu,cpu")});
    struct trace *trace = trace_convert(scratch_path("capture"));

    assert_string_equal(record->out,
                        "frame 33: gpu, smoke, 40 ms\nframe 98: cpu, rebuild_navmesh, 40 ms\n");
    trace_text(trace, "create table frames as select ts, dur, row_number() over (order by ts) - 1 "
                      "as number from slice where category = 'frame'");

    /* 40 ms of CPU time at 1 kHz. */
    assert_string_equal(
        trace_text(trace, "select number, count(*) >= 20 from perf_sample sample join "
                          "stack_profile_callsite site on site.id = callsite_id join "
                          "stack_profile_frame function on function.id = frame_id join frames on "
                          "sample.ts between frames.ts and frames.ts + dur where function.name = "
                          "'rebuild_navmesh' group by number"),
        "98\t1");
    assert_between(trace_int(trace,
                             "select number from slice label join frames on label.ts between "
                             "frames.ts and frames.ts + frames.dur where category = "
                             "'gpu.label' and name = 'smoke'"),
                   33, 35);
    assert_int_equal(trace_slices(trace, "category = 'gpu.label' and name = 'flock'"), 105);
}

static void record_times_its_render_passes_on_request(void **state)
{
    run_ok(&(struct command){.argv = LIST(QPROF, "record", "--render-passes", "-o", "capture", "--",
                                          QPROF_DEMO, "--frames", "5")});
    assert_int_equal(trace_slices(trace_convert(scratch_path("capture")),
                                  "category = 'gpu.pass' and name != 'first use'"),
                     5);
}

static void it_uses_a_display_where_there_is_one(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(QPROF_DEMO, "--frames", "5"), .env = LIST("PATH=/nowhere"), .display = true});

    assert_int_equal(trace_count(trace, "frame"), 5);
}

static void with_no_display_it_needs_a_headless_surface_or_xvfb(void **state)
{
    struct command command = {.argv = LIST(QPROF_DEMO, "--frames", "5"),
                              .env = LIST("PATH=/nowhere")};
    struct process *demo = run(&command);

    assert_int_equal(demo->status, 1);
    assert_contains(demo->err, "apt install xvfb");
    command.stack = STACK_CONDA;
    run_ok(&command);
}

static void a_wrong_option_gives_status_2(void **state)
{
    assert_int_equal(run(&(struct command){.argv = LIST(QPROF_DEMO, "--what")})->status, 2);
    assert_int_equal(run(&(struct command){.argv = LIST(QPROF_DEMO, "--in-flight=4")})->status, 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_ON_BOTH_STACKS(pixels_are_the_same_with_the_layer_on_and_off),
        TEST(its_stutters_show_in_the_frames_that_it_names),
        TEST(record_times_its_render_passes_on_request),
        TEST(it_uses_a_display_where_there_is_one),
        TEST(with_no_display_it_needs_a_headless_surface_or_xvfb),
        TEST(a_wrong_option_gives_status_2),
    };

    return RUN_TESTS(tests, NULL);
}
