/* The harness itself, where a mistake would let other tests pass while checking nothing. */
#include "support/test.h"

#include <signal.h>

static void the_stacks_differ_in_loader_and_driver(void **state)
{
    struct command command = {.argv = LIST(TEST_PROGRAM("submit"), "1")};

    assert_string_equal(run_ok(&command)->out, "loader 1.3, driver 1.3\n");
    command.stack = STACK_CONDA;
    assert_string_equal(run_ok(&command)->out, "loader 1.4, driver 1.4\n");
}

static void an_unprivileged_command_is_not_root_and_reaches_the_build(void **state)
{
    struct process *process = run_ok(&(struct command){
        .argv = LIST("sh", "-c", "echo uid $(id -u) && exec $0 1", TEST_PROGRAM("submit")),
        .unprivileged = true,
    });

    assert_true(number_after(process->out, "uid") > 0);
}

static void a_signal_shows_in_the_status(void **state)
{
    struct process *process =
        process_start(&(struct command){.argv = LIST("sh", "-c", "echo ready; exec sleep 100")});

    process_await_output(process, "ready");
    process_signal(process, SIGINT);
    assert_int_equal(process_wait(process)->status, 128 + SIGINT);
}

static void perfetto_answers_queries_and_names_faults(void **state)
{
    static const char good[] =
        "[{\"ph\":\"X\",\"name\":\"a\",\"pid\":1,\"tid\":1,\"ts\":1,\"dur\":2}]";
    static const char bad[] = "[{\"ph\":\"B\",\"name\":\"a\",\"pid\":1,\"tid\":1,\"ts\":1}]";
    struct trace *trace = trace_open(scratch_write("good.json", good, strlen(good)));

    assert_int_equal(trace_slices(trace, "name = '%s'", "a"), 1);
    assert_between(trace_real(trace, "select dur / 8000.0 from slice"), 0.25, 0.25);
    assert_string_equal(trace_text(trace, "select name, ts, null from slice"), "a\t1000\tNULL");

    struct process *check = run(&(struct command){
        .argv = LIST((SOURCE_DIR "/tests/tools/tpq"), "--check",
                     scratch_write("bad.json", bad, strlen(bad))),
    });
    assert_int_equal(check->status, 1);
    assert_contains(check->out, "unfinished_slices");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_stacks_differ_in_loader_and_driver),
        TEST(an_unprivileged_command_is_not_root_and_reaches_the_build),
        TEST(a_signal_shows_in_the_status),
        TEST(perfetto_answers_queries_and_names_faults),
    };

    return RUN_TESTS(tests, NULL);
}
