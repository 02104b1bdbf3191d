/* The flight recorder and the cap, in the layer and in the ITT collector. Hitches are told by their
 * length, since on a busy machine any frame may stand out. */
#include "control.h"

#include <signal.h>
#include <sys/stat.h>

#define KEEP_HITCHES "QPROF_KEEP_HITCHES=1", "QPROF_HITCH_MS=400"

static void it_keeps_the_time_around_a_hitch_and_every_frame(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = SCRIPTED("frames=90", "stall=500", "frames=50"),
        .env = LIST(KEEP_HITCHES),
        .capture = scratch_path("capture"),
        .stack = STACK_CONDA,
    });

    assert_string_equal(trace->warnings, "");
    assert_int_equal(trace_slices(trace, "category = 'frame' and dur > 0"), 140);
    assert_int_equal(trace_slices(trace, "category = 'frame' and name = 'Frame 90' and dur > 5e8"),
                     1);
    assert_string_equal(omissions(trace), "no hitch\nno hitch");
    assert_false(has_events_of_frame(trace, 20));
    for (int frame = 85; frame <= 93; frame++)
        assert_true(has_events_of_frame(trace, frame));
    assert_false(has_events_of_frame(trace, 135));
    assert_int_equal(trace_count(trace, "lost") + trace_count(trace, "gpu.unfinished"), 0);

    const char *text = report(scratch_path("capture"));
    assert_contains(text, "140 frames");
    assert_lacks(text, "were lost");
    assert_lacks(text, "no GPU times");
    assert_lacks(run_ok(&(struct command){.argv = LIST(QPROF, "report", scratch_path("capture"),
                                                       "--frames=20-22")})
                     ->out,
                 "no labels");
}

static void a_freeze_that_ends_in_a_kill_is_kept(void **state)
{
    const char *capture = scratch_path("capture");
    struct process *game = run(&(struct command){
        .argv = SCRIPTED("frames=80", "stall=1500", "kill"),
        .env = LIST(KEEP_HITCHES),
        .capture = capture,
        .stack = STACK_CONDA,
    });
    struct trace *trace = trace_convert(capture);

    assert_int_equal(game->status, 128 + SIGKILL);
    assert_int_equal(trace_count(trace, "frame"), 80);
    assert_false(has_events_of_frame(trace, 10));
    assert_true(has_events_of_frame(trace, 79));
    assert_between(trace_real(trace, "select (select ts from slice where name = 'ends abruptly') - "
                                     "max(ts + dur) from slice where category = 'frame'"),
                   1.2e9, 3e9);
}

static void a_freeze_is_as_long_as_it_was_though_only_its_beginning_is_kept(void **state)
{
    const char *capture = scratch_path("capture");

    run(&(struct command){
        .argv = SCRIPTED("frames=20", "stall=14000", "kill"),
        .env = LIST(KEEP_HITCHES),
        .capture = capture,
        .stack = STACK_CONDA,
    });
    const char *text = report(capture);

    assert_between(number_after(text, "no frame in its last "), 13, 30);
    assert_between(number_after(text, "; only the first "), 9, 12);
}

/* A stop takes a moment, and a frame within that would end the freeze. */
static void frames_after_a_stop_do_not_lengthen_a_freeze(void **state)
{
    const char *capture = scratch_path("capture");

    run(&(struct command){
        .argv = SCRIPTED("frames=5", "stall=12000", "qprof=stop capture", "stall=400", "frames=200",
                         "kill"),
        .env = LIST(KEEP_HITCHES, WITH_QPROF),
        .capture = capture,
        .stack = STACK_CONDA,
        .foreign = true,
    });
    assert_between(number_after(report(capture), "no frame for at least "), 11.8, 15.5);
}

/* The first second or so is kept whatever happens, so the rush comes after it. */
static void what_overflows_its_memory_is_left_out_rather_than_lost(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = SCRIPTED("frames=60", "rush=2000", "stall=500", "rush=1"),
        .env = LIST(KEEP_HITCHES, "QPROF_BUFFER_KB=256"),
        .stack = STACK_CONDA,
    });

    assert_string_equal(omissions(trace), "no hitch");
    assert_true(has_events_of_frame(trace, 2059));
    /* Four buffers of 256 KiB hold about 1,000 such frames. */
    assert_between(trace_count(trace, "gpu"), 4, 4 * 1500);
}

static void itt_frames_serve_a_program_that_never_presents(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIST(TEST_PROGRAM("annotated"), "hitch"),
        .env = LIST(KEEP_HITCHES, COLLECTOR),
        .capture = scratch_path("capture"),
    });

    assert_int_equal(trace_count(trace, "frame"), 140);
    assert_int_equal(trace_slices(trace, "name = 'load level' and dur >= 5e8"), 1);
    assert_between(trace_slices(trace, "name = 'simulate'"), 10, 80);

    const char *text = report(scratch_path("capture"));
    assert_contains(text, "140 frames");
    assert_contains(text, "load level");
}

static void recording_stops_at_the_cap_and_the_game_runs_on(void **state)
{
    const char *capture = scratch_path("capture");
    struct trace *trace = trace_command(&(struct command){
        .argv = SCRIPTED("frames=60"),
        .env = LIST("QPROF_MAX_SIZE=20K", "QPROF_HITCH_MS=1"), /* every frame is a hitch */
        .capture = capture,
        .stack = STACK_CONDA,
    });
    struct stat file;

    assert_int_equal(stat(scratch_printf("%s/%d.qprof", capture, trace->program->pid), &file), 0);
    assert_between(file.st_size, 20 << 10, 40 << 10);
    assert_int_equal(count_occurrences(trace->program->err, "at the cap of 20 KiB"), 1);
    assert_contains(trace->warnings, "stopped at the cap");
    assert_lacks(trace->warnings, "killed");
    assert_string_equal(omissions(trace), "size cap reached");
    assert_contains(report(capture), "Recording stopped early");
    assert_between(trace_count(trace, "frame"), 5, 40);
}

static void by_default_half_of_a_small_disk_stays_free(void **state)
{
    struct process *game = run_ok(&(struct command){
        .argv = LIST("bwrap", "--dev-bind", "/", "/", "--size", "131072", "--tmpfs",
                     scratch_path("disk"), TEST_PROGRAM("scripted"), "frames=60"),
        .capture = scratch_path("disk"),
        .stack = STACK_CONDA,
        .foreign = true,
    });

    assert_between(number_after(game->err, "the cap of "), 56, 64);
    assert_lacks(game->err, "No space");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(it_keeps_the_time_around_a_hitch_and_every_frame),
        TEST(a_freeze_that_ends_in_a_kill_is_kept),
        TEST(a_freeze_is_as_long_as_it_was_though_only_its_beginning_is_kept),
        TEST(frames_after_a_stop_do_not_lengthen_a_freeze),
        TEST(what_overflows_its_memory_is_left_out_rather_than_lost),
        TEST(itt_frames_serve_a_program_that_never_presents),
        TEST(recording_stops_at_the_cap_and_the_game_runs_on),
        TEST(by_default_half_of_a_small_disk_stays_free),
    };

    return RUN_TESTS(tests, NULL);
}
