/* The collector under the real ittapi, switched on by hand. */
#include "itt.h"

#include <signal.h>
#include <unistd.h>

static struct trace *trace_scenario(const char *scenario)
{
    struct trace *trace =
        trace_command(&(struct command){.argv = ANNOTATED(scenario), .env = LIST(COLLECTOR)});

    assert_string_equal(trace->warnings, "");
    return trace;
}

static const char *tasks(struct trace *trace, const char *columns)
{
    return trace_text(trace, "select %s from slice where category = 'itt' order by ts", columns);
}

static const char *counter(struct trace *trace, const char *name)
{
    return trace_text(trace,
                      "select group_concat(value, ' ') from counter c join counter_track t "
                      "on t.id = track_id where name = '%s'",
                      name);
}

static void tasks_nest_on_their_thread(void **state)
{
    struct trace *trace = trace_scenario("tasks");
    double inside_ns = number_after(trace->program->out, "inside ");

    assert_string_equal(tasks(trace, "name, depth, dur > 0, " ARG(
                                         "domain") ", track_id in (select id from thread_track)"),
                        "outer\t0\t1\tgame\t1\n"
                        "inner\t1\t1\tlate\t1\n"
                        "marker\t2\t0\tlate\t1\n"
                        "global marker\t0\t0\tgame\t0");
    assert_between(inside_ns, trace_int(trace, "select ts from slice where name = 'outer'"),
                   trace_int(trace, "select ts from slice where name = 'inner'"));
}

static void spans_overlap_and_may_end_on_another_thread(void **state)
{
    struct trace *trace = trace_scenario("spans");

    assert_string_equal(tasks(trace, "name, dur > 0, " ARG("file") ", " ARG("unfinished")),
                        "first\t1\tlevel.pak\tNULL\n"
                        "second\t1\tNULL\tNULL\n"
                        "on another thread\t1\tNULL\tNULL\n"
                        "region\t1\tNULL\tNULL\n"
                        "event\t1\tNULL\tNULL\n"
                        "mark\t0\tNULL\tNULL");
    assert_string_equal(trace_text(trace, "select group_concat(name) from (select name from slice "
                                          "where category = 'itt' order by ts + dur)"),
                        "on another thread,first,second,region,event,mark");
}

static void record_switches_it_on_and_keeps_a_threads_itt_name(void **state)
{
    run_ok(&(struct command){
        .argv = LIST(QPROF, "record", "-o", "on", "--", TEST_PROGRAM("annotated"), "spans")});
    run_ok(&(struct command){.argv = LIST(QPROF, "record", "--no-itt", "-o", "off", "--",
                                          TEST_PROGRAM("annotated"), "frames")});

    assert_string_equal(trace_text(trace_convert(scratch_path("on")),
                                   "select thread.name from slice s join thread_track t on t.id = "
                                   "track_id join thread using (utid) where s.name glob 'on an*'"),
                        "a name longer than the kernel's");
    assert_int_equal(trace_count(trace_convert(scratch_path("off")), "frame"), 0);
}

static void frames_are_counted_in_each_domain(void **state)
{
    struct trace *trace = trace_scenario("frames");

    assert_string_equal(
        trace_text(trace,
                   "select " ARG(
                       "domain") ", count(*), max(name), min(dur) >= 1e6, "
                                 "max(dur) >= 30e6 from slice where category = 'frame' group by 1"),
        "game\t5\tFrame 4\t1\t1\npast\t1\tFrame 0\t0\t0");
    assert_int_equal(trace_slices(trace, "category = 'frame' and dur = 2000"), 1);
    assert_string_equal(tasks(trace, "name"), "main$omp$parallel:2@a.c:1");
}

static void counters_and_metadata_keep_their_values(void **state)
{
    struct trace *trace = trace_scenario("values");

    assert_string_equal(counter(trace, "game: jobs"), "1.0 11.0 10.0 2.0 -3.0");
    assert_string_equal(counter(trace, "load"), "0.5");
    assert_string_equal(tasks(trace, "name, " ARG("depth") ", " ARG("place") ", " ARG(
                                         "text") ", " ARG("metadata") ", " ARG("build")),
                        "described\t-3\t1.5, -2\tab\"c\tn=7\tNULL\n"
                        "build\tNULL\tNULL\tNULL\tNULL\tr12");
}

static void a_clock_of_the_programs_own_is_converted(void **state)
{
    struct trace *trace = trace_scenario("own-clock");
    double created_ns = number_after(trace->program->out, "created ");

    assert_string_equal(tasks(trace, "dur"), "250000000");
    assert_between(trace_real(trace, "select ts from slice where name = 'later'") - created_ns,
                   0.8e9, 1e9);
}

static void a_pause_leaves_out_only_what_begins_in_it(void **state)
{
    struct trace *trace = trace_scenario("pauses");

    assert_string_equal(tasks(trace, "name, depth, " ARG("unfinished") ", " ARG("stray")),
                        "across\t0\tNULL\tNULL\n"
                        "ends in the pause\t1\tNULL\tNULL\n"
                        "resumed\t1\tNULL\tNULL");
    assert_string_equal(counter(trace, "game: jobs"), "2.0");
    assert_int_equal(trace_slices(trace, "name = 'ITT paused'"), 2);
}

static void a_task_that_never_ends_lasts_until_the_kill(void **state)
{
    const char *capture = scratch_path("capture");
    struct process *program = process_start(
        &(struct command){.argv = ANNOTATED("freeze"), .env = LIST(COLLECTOR), .capture = capture});

    process_await_output(program, "frozen");
    trace_await(program, capture, "name = 'frozen' and dur > 3e8", 1);
    process_signal(program, SIGKILL);
    process_wait(program);
    assert_string_equal(tasks(trace_convert(capture), "name, dur > 3e8, " ARG("unfinished")),
                        "frozen\t1\t1");
}

static void a_forked_child_has_its_own_tasks_with_names(void **state)
{
    assert_string_equal(
        trace_text(
            trace_scenario("forks"),
            "select count(*) from slice s join thread_track t on t.id = track_id join thread "
            "using (utid) where s.name = 'both' and is_main_thread group by upid order by 1"),
        "1\n2");
}

static void a_program_that_annotates_nothing_leaves_no_file(void **state)
{
    const char *capture = scratch_path("capture");

    run_ok(
        &(struct command){.argv = ANNOTATED("silent"), .env = LIST(COLLECTOR), .capture = capture});
    assert_int_equal(access(capture, F_OK), -1);
}

static void it_picks_the_layers_folder_and_encloses_vulkan_calls(void **state)
{
    run_ok(&(struct command){.argv = ANNOTATED("vulkan"), .env = LIST(COLLECTOR, "QPROF=1")});

    const char *folders = run_ok(&(struct command){.argv = LIST("ls", "qprof-captures")})->out;
    assert_int_equal(count_occurrences(folders, "\n"), 1);

    struct trace *trace = trace_convert(scratch_printf("%s/qprof-captures/%.*s", scratch_dir(),
                                                       (int)strcspn(folders, "\n"), folders));
    assert_string_equal(trace_text(trace, "select p.name from slice s join slice p on p.id = "
                                          "s.parent_id where s.name = 'vkQueueSubmit'"),
                        "draw");
}

static void it_exports_only_what_ittapi_looks_for(void **state)
{
    struct process *nm = run_ok(&(struct command){
        .argv = LIST("nm", "--dynamic", "--defined-only", "--just-symbols",
                     BUILD_DIR "/lib/libqprof_itt.so"),
    });

    assert_string_equal(nm->out, "Initialize\nNotifyEvent\n__itt_api_init\n");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(tasks_nest_on_their_thread),
        TEST(spans_overlap_and_may_end_on_another_thread),
        TEST(record_switches_it_on_and_keeps_a_threads_itt_name),
        TEST(frames_are_counted_in_each_domain),
        TEST(counters_and_metadata_keep_their_values),
        TEST(a_clock_of_the_programs_own_is_converted),
        TEST(a_pause_leaves_out_only_what_begins_in_it),
        TEST(a_task_that_never_ends_lasts_until_the_kill),
        TEST(a_forked_child_has_its_own_tasks_with_names),
        TEST(a_program_that_annotates_nothing_leaves_no_file),
        TEST(it_picks_the_layers_folder_and_encloses_vulkan_calls),
        TEST(it_exports_only_what_ittapi_looks_for),
    };

    return RUN_TESTS(tests, NULL);
}
