/* Names, lines and stacks in the toy JIT's code, by each way in which its files can reach qprof. */
#include "jit_support.h"

#include <unistd.h>

#define PERF_RECORD "perf record -qN --no-bpf-event -e cpu-clock:u -F 1000 "
#define DWARF "--call-graph dwarf,8192 -m 256 "

static void assert_toy_lines(struct trace *trace)
{
    assert_string_equal(trace_text(trace,
                                   "select distinct f.name, source_file, line_number"
                                   " from stack_profile_frame f join stack_profile_symbol"
                                   " using (symbol_set_id) where f.name in ('first', 'second')"
                                   " and line_number %% 10 = 1 order by 1"),
                        "first\t/game/toy.script\t11\nsecond\t/game/toy.script\t21");
}

static void assert_toy_stacks(struct trace *trace)
{
    assert_stacks(trace, "in_first", ";_start;*;main;enter;first;in_first;*");
    assert_stacks(trace, "in_second", ";_start;*;main;enter;second;in_second;*");
    assert_stacks(trace, "in_moved", ";_start;*;main;enter;second;in_moved;*");
    assert_toy_lines(trace);
}

static void assert_first_load_time(struct trace *trace, const char *out, double slack_ns)
{
    int64_t loaded_ns =
        trace_int(trace, "select ts from slice where name = 'first' and category = 'jit'");
    int64_t sampled_ns =
        trace_int(trace, "select min(ts) from sample where stack glob '*;first;*'");

    assert_between(sampled_ns - loaded_ns, -1e6, 100e6);
    assert_between(loaded_ns, number_after(out, "began ") - slack_ns,
                   number_after(out, "loaded ") + slack_ns);
}

static void a_capture_stands_alone_with_code_reused_and_moved(void **state)
{
    struct recorded toy = record_jit(LIST(TOY_JIT, *state), NULL);
    struct trace *trace = convert(LIST(toy.capture), NULL);
    int pid = (int)number_after(toy.process->out, "pid ");

    assert_int_not_equal(access(scratch_path(scratch_printf("jit-%d.dump", pid)), F_OK), 0);
    assert_toy_stacks(trace);
    assert_first_load_time(trace, toy.process->out, 10e3);
    assert_string_equal(trace_text(trace, "select name, extract_arg(arg_set_id, 'debug.size')"
                                          " from slice where category = 'jit' order by ts"),
                        "first\t16\nunused\t16\nsecond\t16");
    assert_string_equal(trace->warnings, "");
}

static void without_the_jit_option_the_users_dump_is_copied_and_kept(void **state)
{
    const char *capture = record(LIST("--", TOY_JIT, "dump"));

    SHELL("cmp jit-*.dump \"$1\"/jit-*.dump", capture);
}

static void a_container_gives_up_its_dump(void **state)
{
    struct recorded toy = record_jit(LIST("bwrap", "--dev-bind", "/", "/", "--unshare-pid",
                                          "--tmpfs", "/mnt", "--chdir", "/mnt", TOY_JIT, "dump"),
                                     NULL);

    assert_between(number_after(toy.process->out, "pid "), 1, 3);
    assert_toy_stacks(convert(LIST(toy.capture), NULL));
}

static void overlapping_entries_of_a_map_are_uncertain(void **state)
{
    struct recorded toy = record_jit(LIST(TOY_JIT, "map"), NULL);
    struct trace *trace = convert(LIST(toy.capture), NULL);
    int pid = (int)number_after(toy.process->out, "pid ");

    assert_int_not_equal(access(scratch_printf("/tmp/perf-%d.map", pid), F_OK), 0);
    assert_stacks(trace, "in_first", "*;second (uncertain);in_first;*");
    assert_stacks(trace, "in_moved", "*;second;in_moved;*");
    assert_contains(trace->warnings, "entries overlap and a map has no times");

    const char *out = run_jit(LIST(toy.capture))->out;
    assert_contains(out, "never seen running  1 piece, 16 bytes\n");
    assert_contains(out, "\nPerhaps running");
    assert_contains(strstr(out, "\nPerhaps running"), " first (uncertain)\n");
    assert_lacks(strstr(out, "\nCompiled, and never"), " first");
}

static void perf_data_leads_to_its_dump(void **state)
{
    const char *out = SHELL(*state, TOY_JIT)->out;
    struct trace *trace = convert(LIST("perf.data"), NULL);

    assert_toy_stacks(trace);
    /* Ticks are placed by the dump's mapping, after which the program may have been preempted. */
    assert_first_load_time(trace, out, strstr(*state, "tsc") ? 20e6 : 0);
}

/* The offset is known only to within the time from a load to its first sample, which on a busy
 * machine is some milliseconds. For so long, a reused address may keep its old name. */
static void a_dump_places_perfs_own_clock(void **state)
{
    const char *out = SHELL(*state, TOY_JIT)->out;
    struct trace *trace = convert(LIST("perf.data"), NULL);

    assert_share(trace, "in_first", ";_start;*;main;enter;first;in_first;*", 0.6);
    assert_share(trace, "in_second", ";_start;*;main;enter;second;in_second;*", 0.6);
    assert_stacks(trace, "in_moved", ";_start;*;main;enter;second;in_moved;*");
    assert_toy_lines(trace);
    if (strstr(*state, "\" dump"))
        assert_first_load_time(trace, out, 0);
}

static void perf_data_leads_to_its_map(void **state)
{
    const char *out = SHELL(PERF_RECORD "-k mono " DWARF "\"$1\" map", TOY_JIT)->out;
    struct trace *trace = convert(LIST("perf.data"), NULL);

    unlink(scratch_printf("/tmp/perf-%d.map", (int)number_after(out, "pid ")));
    assert_stacks(trace, "in_moved", "*;second;in_moved;*");
}

static void a_dump_that_was_moved_away_is_missed_and_can_be_an_input(void **state)
{
    SHELL(PERF_RECORD "-k mono " DWARF "\"$1\" dump; mv jit-*.dump renamed", TOY_JIT);

    assert_contains(run_jit(LIST("perf.data"))->err, ".dump: is gone or empty");
    assert_toy_stacks(convert(LIST("perf.data", "renamed"), NULL));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(a_capture_stands_alone_with_code_reused_and_moved, "dump", "dump"),
        TEST_WITH(a_capture_stands_alone_with_code_reused_and_moved, "written at exit", "late"),
        TEST_WITH(a_capture_stands_alone_with_code_reused_and_moved, "TSC", "tsc"),
        TEST(without_the_jit_option_the_users_dump_is_copied_and_kept),
        TEST(a_container_gives_up_its_dump),
        TEST(overlapping_entries_of_a_map_are_uncertain),
        TEST_WITH(perf_data_leads_to_its_dump, "TSC", PERF_RECORD "-k mono " DWARF "\"$1\" tsc"),
        TEST_WITH(perf_data_leads_to_its_dump, "injected",
                  PERF_RECORD "-k mono -o plain " DWARF "\"$1\" dump;"
                              "perf inject -j -i plain -o perf.data"),
        TEST_WITH(a_dump_places_perfs_own_clock, "as it is", PERF_RECORD DWARF "\"$1\" dump"),
        TEST_WITH(a_dump_places_perfs_own_clock, "raw clock",
                  PERF_RECORD "-k monotonic_raw " DWARF "\"$1\" dump"),
        TEST_WITH(a_dump_places_perfs_own_clock, "behind the dump's",
                  PERF_RECORD DWARF "\"$1\" ahead"),
        TEST(perf_data_leads_to_its_map),
        TEST(a_dump_that_was_moved_away_is_missed_and_can_be_an_input),
    };
    return RUN_TESTS(tests, NULL);
}
