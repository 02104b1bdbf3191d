/* What the sampler keeps of a long run. */
#include "control/control.h"
#include "sampling.h"

#include <sys/stat.h>

static struct trace *record_game(const char *const *options, const char *const *game)
{
    const char *capture = scratch_path("capture");
    struct command command = record_command(capture, join_lists(options, game));

    command.env = LIST(WITH_QPROF);
    command.unprivileged = false;
    command.stack = STACK_CONDA;
    run_ok(&command);
    return convert(LIST(capture), NULL);
}

static const char *sampler_omissions(struct trace *trace)
{
    return trace_text(trace,
                      "select name from slice where category = 'omitted' and track_id not in "
                      "(select id from process_track) order by ts");
}

static double sampled_span_ms(struct trace *trace)
{
    return trace_real(trace, "select (max(ts) - min(ts)) / 1e6 from sample");
}

static void only_the_samples_around_a_hitch_are_kept(void **state)
{
    struct trace *trace =
        record_game(LIST("--hitch-ms", "400"), SCRIPTED("frames=90", "stall=500", "frames=50"));

    assert_stacks(trace, "stall", ";_start;*;main;stall;*");
    assert_string_equal(sampler_omissions(trace), "no hitch\nno hitch");
    assert_int_equal(trace_int(trace,
                               "select count(*) from sample s, slice f where f.name = 'Frame "
                               "90' and s.ts not between f.ts - 1.1e9 and f.ts + f.dur + 0.6e9"),
                     0);

    /* Nothing is claimed of the time that was left out, and all is known of the hitch. */
    const char *overlapping = "select count(*) from thread_state t, slice s where t.dur > 0 and "
                              "t.ts < s.ts + s.dur and s.ts < t.ts + t.dur and";
    assert_int_equal(trace_int(trace,
                               "%s s.category = 'omitted' and state != 'N' and track_id not "
                               "in (select id from process_track)",
                               overlapping),
                     0);
    assert_int_equal(trace_int(trace, "%s s.name = 'Frame 90' and state = 'N'", overlapping), 0);
    assert_int_equal(
        trace_slices(trace, "category = 'hitch' and dur > 5e8 and name not glob 'unknown*'"), 1);
}

static void save_keeps_the_past_of_a_paused_recording(void **state)
{
    struct trace *trace = record_game(
        LIST("--paused", "sh", "-c"),
        LIST("\"$0\" spin 100; \"$QPROF_BIN\" save capture; \"$0\" sort 100", WORKLOAD));

    assert_stacks(trace, "leaf", "*;main;spin;middle;leaf;*");
    assert_int_equal(samples_in(trace, "*;main;sort;*"), 0);
}

static void stop_and_start_leave_a_span_out(void **state)
{
    struct trace *trace =
        record_game(LIST("sh", "-c"),
                    LIST(("\"$0\" spin 60; \"$QPROF_BIN\" stop capture; sleep 0.2; \"$0\" sort 100;"
                          "\"$QPROF_BIN\" start capture; \"$0\" spin 60"),
                         WORKLOAD));

    assert_int_equal(
        trace_int(trace, "select count(distinct pid) from sample where stack glob '*;leaf;*'"), 2);
    assert_int_equal(samples_in(trace, "*;main;sort;*"), 0);
    assert_string_equal(sampler_omissions(trace), "stopped");
}

static void a_sleep_that_began_before_the_delay_has_its_stack(void **state)
{
    struct trace *trace =
        record_game(LIST("--delay", "1", "--duration", "300ms", "sh", "-c"),
                    LIST("sleep 1.6 & timeout 1.6 \"$0\" spin 9000; wait", WORKLOAD));

    assert_between(sampled_span_ms(trace), 100, 300);
    assert_between(trace_real(trace, "select (min(sample.ts) - slice.ts) / 1e6 from sample, slice "
                                     "where name = 'qprof record'"),
                   950, 1200);
    assert_between(trace_real(trace, "select dur / 1e6 from sleep where cause = 'timer'"), 100,
                   350);
    assert_string_equal(sampler_omissions(trace), "");
}

static void sampling_stops_at_the_cap(void **state)
{
    struct trace *trace = record_game(LIST("--max-size", "20K"), LIST(WORKLOAD, "spin", "600"));
    struct stat status;

    assert_int_equal(stat(scratch_path("capture/perf.data"), &status), 0);
    assert_between(status.st_size, 15000, 40000);
    assert_stacks(trace, "leaf", "*;main;spin;middle;leaf;*");
    assert_string_equal(sampler_omissions(trace), "size cap reached");
    assert_contains(trace->warnings, "--max-size raises it");
}

/* A file with no blocks stands for the hours of recording before. */
static void near_the_cap_the_flight_recorder_takes_over(void **state)
{
    struct command command = record_command(
        "capture",
        join_lists(LIST("--no-verdict", "--max-size", "100M"),
                   SCRIPTED("frames=10", "qprof=--version; truncate -s 60M capture/0.qprof",
                            "frames=150", "stall=500", "frames=5")));

    command.env = LIST(WITH_QPROF, "QPROF_HITCH_MS=400");
    command.unprivileged = false;
    command.stack = STACK_CONDA;
    assert_contains(run_ok(&command)->err, "from now on only the time around hitches");
    SHELL("rm capture/0.qprof", "");
    struct trace *trace = convert(LIST("capture"), NULL);

    assert_int_equal(trace_count(trace, "frame"), 165);
    assert_true(has_events_of_frame(trace, 5) && has_events_of_frame(trace, 160));
    assert_false(has_events_of_frame(trace, 90));
    assert_stacks(trace, "stall", ";_start;*;main;stall;*");
    /* On a busy machine the omission can be in two parts. */
    assert_contains(sampler_omissions(trace), "no hitch");
    assert_lacks(sampler_omissions(trace), "cap");
    assert_lacks(trace->warnings, "cap");
}

/* The notes still tell how long the recorder ran. */
static void no_thread_stays_as_it_was_where_perf_data_is_cut_off(void **state)
{
    struct command command =
        record_command("capture", join_lists(LIST("--no-verdict"), SCRIPTED("stall=1500")));

    command.env = LIST(WITH_QPROF);
    command.stack = STACK_CONDA;
    run_ok(&command);
    SHELL("truncate -s $(($(stat -c %s capture/perf.data) / 2 + 1)) capture/perf.data", "");
    struct trace *trace = convert(LIST("capture"), NULL);

    assert_contains(trace->warnings, "cut off at byte");
    assert_between(trace_real(trace, "select ((select max(ts + max(dur, 0)) from sched_slice) -"
                                     " (select max(ts) from perf_sample)) / 1e6"),
                   -100, 400);
}

/* Records `script` on a small disk, and copies the capture out. Its $0 is the workload. */
static struct process *record_on_small_disk(const char *script)
{
    return run_ok(&(struct command){
        .argv = LIST("bwrap", "--dev-bind", "/", "/", "--size", "4194304", "--tmpfs",
                     scratch_path("disk"), "sh", "-ec",
                     "\"$0\" record -o disk/capture -- sh -c \"$1\" \"$2\"; cp -r disk/capture .",
                     QPROF, script, WORKLOAD)});
}

static void a_disk_that_is_full_for_a_moment_loses_no_samples(void **state)
{
    struct process *process = record_on_small_disk(
        "cat /dev/zero >disk/full; \"$0\" sort 600; rm disk/full; \"$0\" spin 100");
    struct trace *trace = convert(LIST("capture"), NULL);

    assert_contains(process->err, "perf.data: cannot write: No space left");
    assert_lacks(process->err, "lost");
    assert_true(samples_in(trace, "*;main;sort;*") > 150);
    assert_stacks(trace, "leaf", "*;main;spin;middle;leaf;*");
    assert_string_equal(trace->warnings, "");
}

static void samples_that_the_disk_never_took_are_counted_as_lost(void **state)
{
    struct process *process =
        record_on_small_disk("\"$0\" spin 400; cat /dev/zero >disk/full; \"$0\" sort 400");
    struct trace *trace = convert(LIST("capture"), NULL);

    assert_contains(process->err, "CPU samples were lost, since they could not be written");
    assert_int_equal(number_after(process->err, "recorded, with "), samples_in(trace, "*"));
    assert_stacks(trace, "leaf", "*;main;spin;middle;leaf;*");
}

static void a_duration_ends_a_recording_that_attached(void **state)
{
    struct process *game =
        process_start(&(struct command){.argv = LIST(WORKLOAD, "spin", "60000")});

    assert_between(sampled_span_ms(record_game(LIST("--duration", "300ms"),
                                               LIST("-p", scratch_printf("%d", game->pid)))),
                   50, 300);
    assert_true(process_is_running(game));
}

static void a_running_capture_is_not_called_cut_off(void **state)
{
    static const char script[] =
        "\"$0\" spin 400; \"$QPROF_BIN\" convert capture -o early.pftrace 2>warnings";

    record_game(LIST("sh", "-c"), LIST(script, WORKLOAD));
    assert_contains(scratch_read(scratch_path("warnings"), NULL), "still being recorded");
    assert_lacks(scratch_read(scratch_path("warnings"), NULL), "cut off");
}

/* The recorder, which holds the lock, may raise the size in the header once the file is mapped. */
static void a_header_that_is_ahead_of_a_running_capture_is_no_damage(void **state)
{
    const char *whole = SOURCE_DIR "/tests/record/capture-v1/perf.data";

    SHELL("head -c $(($(stat -c %s \"$1\") / 2)) \"$1\" >half.data", whole);
    assert_lacks(SHELL("flock half.data \"$1\" convert half.data -o a.pftrace", QPROF)->err,
                 "cut off");
    assert_contains(SHELL("\"$1\" convert half.data -o a.pftrace", QPROF)->err, "cut off");
}

static void a_wrong_time_or_size_is_refused(void **state)
{
    for (const char *const *option =
             LIST("--delay=soon", "--duration=0", "--max-size=-1", "--hitch-ms=x");
         *option; option++) {
        struct process *refused =
            run(&(struct command){.argv = LIST(QPROF, "record", *option, "true")});
        assert_int_equal(refused->status, 2);
        assert_contains(refused->err, " takes a ");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(only_the_samples_around_a_hitch_are_kept),
        TEST(save_keeps_the_past_of_a_paused_recording),
        TEST(stop_and_start_leave_a_span_out),
        TEST(a_sleep_that_began_before_the_delay_has_its_stack),
        TEST(sampling_stops_at_the_cap),
        TEST(near_the_cap_the_flight_recorder_takes_over),
        TEST(no_thread_stays_as_it_was_where_perf_data_is_cut_off),
        TEST(a_disk_that_is_full_for_a_moment_loses_no_samples),
        TEST(samples_that_the_disk_never_took_are_counted_as_lost),
        TEST(a_duration_ends_a_recording_that_attached),
        TEST(a_running_capture_is_not_called_cut_off),
        TEST(a_header_that_is_ahead_of_a_running_capture_is_no_damage),
        TEST(a_wrong_time_or_size_is_refused),
    };

    return RUN_TESTS(tests, NULL);
}
