/* The stacks that `qprof record` takes of programs without frame pointers. */
#include "sampling.h"

#include <stdio.h>

#define FIRST_PLUGIN TEST_PROGRAM("libfirst_plugin.so")
#define SECOND_PLUGIN TEST_PROGRAM("libsecond_plugin.so")

static struct trace *trace64, *trace32;

static int record_both(void **state)
{
    const char *capture = scratch_unique_path("capture");
    struct command command = record_command(
        capture, LIST("--", WORKLOAD, "spin", "60", "sort", "400", "signal", "40", "realign", "40",
                      "large", "40", "thread", "40", "fork", "40", "mangled", "40", "jit", "40",
                      "bare-jit", "40", "clock", "60", "plugin", FIRST_PLUGIN, "plugin",
                      SECOND_PLUGIN, "exec", TEST_PROGRAM("workload_shifted"), "large", "40"));
    struct process *program = run_ok(&command);

    trace64 = convert(LIST(capture), NULL);
    trace64->program = program;
    trace32 = convert(LIST(record(LIST("--", WORKLOAD_32, "spin", "60", "sort", "400", "signal",
                                       "40", "realign", "40", "large", "40", "thread", "40"))),
                      NULL);
    return 0;
}

#define TEST_BOTH_SIZES(function)                                                                  \
    TEST_WITH(function, "64-bit", &trace64), TEST_WITH(function, "32-bit", &trace32)
#define trace_of(state) (**(struct trace ***)(state))

static void stacks_reach_the_threads_entry(void **state)
{
    struct trace *trace = trace_of(state);

    assert_share(trace, "main", ";_start;__libc_start_main*;main;*", 1);
    assert_stacks(trace, "worker", ";*;worker;spin;middle;*");
    assert_int_equal(samples_in(trace, ";[[]cut];*worker*"), 0);
    assert_int_equal(samples_in(trace, "*;worker;*"),
                     trace_int(trace, "select count(*) from sample where thread = 'worker' and "
                                      "stack glob '*;spin;*'"));
    assert_between(samples_in(trace, "*;main;sort;*"), 100, 420);

    /* The program's one piece of code with neither tables nor a frame pointer is left out. */
    int64_t cut = samples_in(trace, ";[[]cut];*") - samples_in(trace, ";[[]cut];[[]anon]*");
    assert_between(cut * 100, 0, samples_in(trace, "*"));
    assert_string_equal(trace->warnings, "");
}

static void awkward_frames_unwind(void **state)
{
    struct trace *trace = trace_of(state);

    assert_stacks(trace, "handler", ";_start;*;main;interrupted;*;handler;*");
    assert_stacks(trace, "realigned", ";_start;*;main;realigned;*");
    assert_stacks(trace, "large_frame", ";_start;*;main;large_frame;*");
}

static void an_inlined_function_is_a_frame_with_its_own_line(void **state)
{
    struct trace *trace = trace_of(state);
    const char *path = SOURCE_DIR "/tests/programs/cpu/workload.c";
    char *source = scratch_read(path, NULL);

    *strstr(source, "the tests look for this line") = '\0';
    assert_share(trace, "spin", "*;spin;middle;leaf;burn;*", 0.9);
    assert_int_equal(trace_int(trace, "select distinct line_number from stack_profile_symbol where "
                                      "name = 'middle' and source_file glob '/*/cpu/workload.c'"),
                     count_occurrences(source, "\n") + 1);
}

static void cpp_and_rust_names_are_demangled(void **state)
{
    assert_stacks(trace64, "game::render::draw",
                  "*;main;game::World::tick;game::world::tick;game::render::draw;*");
}

static void code_without_tables_goes_by_its_frame_pointer_or_is_cut(void **state)
{
    assert_between(samples_in(trace64, ";_start;*;main;jit_with_frame;run_code;[[]anon]+0x*;"), 5,
                   50);
    assert_between(samples_in(trace64, ";[[]cut];[[]anon]+0x*;"), 5, 50);
    assert_between(samples_in(trace64, "*;jit_without_frame;*[[]anon]*"), 0, 1);
}

static void the_vdso_is_named(void **state)
{
    assert_between(samples_in(trace64, "*;main;read_clock;__vdso_time;"), 1, 70);
}

static void a_library_that_reuses_an_address_has_its_own_names(void **state)
{
    char first[32], second[32];

    assert_int_equal(sscanf(trace64->program->out, "plugin at %31s plugin at %31s", first, second),
                     2);
    assert_string_equal(first, second);
    assert_stacks(trace64, "first_plugin_work", "*;run_plugin;plugin_run;first_plugin_work;*");
    assert_stacks(trace64, "second_plugin_work", "*;run_plugin;plugin_run;second_plugin_work;*");
    assert_true(
        trace_int(trace64, "select max(ts) from sample where stack glob '*first_plugin_w*'") <
        trace_int(trace64, "select min(ts) from sample where stack glob '*second_plugin_w*'"));
}

static void mappings_follow_fork_and_exec(void **state)
{
    assert_int_equal(trace_int(trace64,
                               "select count(distinct pid) from sample where stack glob "
                               "';_start;*;main;in_child;leaf;*' or stack glob '*;sort;*'"),
                     2);
    assert_string_equal(
        trace_text(trace64, "select distinct replace(m.name, rtrim(m.name, replace(m.name, '/', "
                            "'')), '') from stack_profile_frame f join stack_profile_mapping m on "
                            "m.id = mapping where f.name = 'large_frame' order by 1"),
        "workload\nworkload_shifted");
}

static void a_stack_deeper_than_the_copy_is_marked_and_reported(void **state)
{
    struct command command = record_command(
        scratch_path("capture"), LIST("--stack-size", "4096", "--", WORKLOAD, "large", "60"));

    assert_contains(run_ok(&command)->err, "stacks were deeper than --stack-size 4096");
    assert_stacks(convert(LIST("capture"), NULL), "leaf", ";[[]cut];large_frame;leaf;*");
}

static void the_default_stack_size_suits_the_lock_limit(void **state)
{
    struct command command = record_command("capture", LIST("--", WORKLOAD, "huge", "60"));
    const char *const *argv = command.argv;

    command.argv = LIST("prlimit", "--memlock=0", argv[0], argv[1], argv[2], argv[3], argv[4],
                        argv[5], argv[6], argv[7]);
    /* Other recordings by this user take from the same allowance, and shrink it further. */
    assert_between(number_after(run_ok(&command)->err, "deeper than --stack-size "), 4096, 32768);
}

static void a_fibers_stack_is_whole(void **state)
{
    struct trace *trace = convert(LIST(record(LIST("--", WORKLOAD, "fiber", "60"))), NULL);

    assert_stacks(trace, "leaf", ";[_l]*;spin;middle;leaf;*");
}

static void rules_that_come_late_are_applied_from_the_spool(void **state)
{
    const char *capture = record(LIST("--", TEST_PROGRAM("workload_debug_frame"), "spin", "60"));

    assert_stacks(convert(LIST(capture), NULL), "leaf", ";_start;*;main;spin;middle;leaf;*");
    assert_string_equal(SHELL("ls \"$1\"", capture)->out,
                        "perf.data\nqprof.control\nrecord.notes\n");
}

static void with_no_stack_size_the_kernel_walks_frame_pointers(void **state)
{
    const char *capture = record(
        LIST("--stack-size", "0", "--", TEST_PROGRAM("workload_frame_pointers"), "spin", "60"));

    assert_share(convert(LIST(capture), NULL), "leaf", "*;main;spin;middle;leaf;*", 0.9);
}

static void runs_of_samples_are_nested_slices_marked_as_inferred(void **state)
{
    assert_int_equal(trace_int(trace64, "select sum(extract_arg(arg_set_id, 'debug.samples')) from "
                                        "slice where category = 'sample' and name = 'sort'"),
                     samples_in(trace64, "*;sort;*"));
    assert_string_equal(trace_text(trace64, "select distinct parent.name from slice join slice "
                                            "parent on parent.id = slice.parent_id where "
                                            "slice.name = 'middle'"),
                        "spin");
    assert_int_equal(trace_slices(trace64, "category = 'sample' and extract_arg(arg_set_id, "
                                           "'debug.inferred') is not 1"),
                     0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_BOTH_SIZES(stacks_reach_the_threads_entry),
        TEST_BOTH_SIZES(awkward_frames_unwind),
        TEST_BOTH_SIZES(an_inlined_function_is_a_frame_with_its_own_line),
        TEST(cpp_and_rust_names_are_demangled),
        TEST(code_without_tables_goes_by_its_frame_pointer_or_is_cut),
        TEST(the_vdso_is_named),
        TEST(a_library_that_reuses_an_address_has_its_own_names),
        TEST(mappings_follow_fork_and_exec),
        TEST(a_stack_deeper_than_the_copy_is_marked_and_reported),
        TEST(the_default_stack_size_suits_the_lock_limit),
        TEST(a_fibers_stack_is_whole),
        TEST(rules_that_come_late_are_applied_from_the_spool),
        TEST(with_no_stack_size_the_kernel_walks_frame_pointers),
        TEST(runs_of_samples_are_nested_slices_marked_as_inferred),
    };

    return RUN_TESTS(tests, record_both);
}
