/* Programs of every version, with many instances, that fork, exec, exit and die. */
#include "support/test.h"

#include <signal.h>
#include <stdlib.h>

#define LIFETIME(scenario) LIST(TEST_PROGRAM("lifetime"), scenario)

/* In the order in which the processes began to submit. */
static const char *submits_by_process(struct trace *trace)
{
    return trace_text(trace, "select count(*) from slice join thread_track on thread_track.id = "
                             "track_id join thread using (utid) join process using (upid) where "
                             "slice.name = 'vkQueueSubmit' group by pid order by min(ts)");
}

static void programs_for_each_version_of_vulkan_are_recorded(void **state)
{
    const char *capture = scratch_path("capture");

    for (int minor = 0; minor <= 4; minor++) {
        struct process *program = run_ok(&(struct command){
            .argv = LIST(TEST_PROGRAM("submit"), "3", scratch_printf("%d", minor)),
            .capture = capture,
            .stack = stack_of(state),
            .layers = LAYER_VALIDATION,
        });
        assert_lacks(program->out, "Validation ");
    }

    struct trace *trace = trace_convert(capture);
    assert_string_equal(submits_by_process(trace), "3\n3\n3\n3\n3");
    assert_int_equal(
        trace_slices(trace,
                     "category = 'gpu' and extract_arg(arg_set_id, 'debug.inferred') is null"),
        15);
}

static void instances_made_in_turn_share_one_capture(void **state)
{
    struct trace *trace = trace_validated(
        &(struct command){.argv = LIFETIME("instances-in-turn"), .stack = stack_of(state)});

    assert_string_equal(submits_by_process(trace), "30");
    assert_int_equal(trace_count(trace, "gpu"), 30);
}

static void destroying_one_instance_leaves_the_others_recorded(void **state)
{
    struct trace *trace = trace_validated(
        &(struct command){.argv = LIFETIME("instances-at-once"), .stack = stack_of(state)});

    assert_string_equal(trace_text(trace, "select group_concat(batches) from (select count(*) as "
                                          "batches from slice where category = 'gpu' group by "
                                          "track_id order by min(ts))"),
                        "2,2,4,4,6,6");
}

static void forked_helpers_repeat_no_event_and_inherit_no_file(void **state)
{
    struct trace *trace = trace_command(&(struct command){.argv = LIFETIME("fork-helpers")});

    assert_string_equal(submits_by_process(trace), "50");
    assert_int_equal(trace_count(trace, "gpu"), 50);
    assert_contains(trace->program->out, "/dev/null");
    assert_lacks(trace->program->out, ".qprof");
}

static void a_forked_child_that_renders_is_a_process_of_its_own(void **state)
{
    struct trace *trace = trace_command(&(struct command){.argv = LIFETIME("fork-renderer")});

    assert_string_equal(submits_by_process(trace), "10\n5");
    assert_int_equal(trace_count(trace, "gpu"), 15);
}

static void exec_keeps_what_came_before_it(void **state)
{
    struct trace *trace = trace_command(&(struct command){.argv = LIFETIME("exec")});

    assert_string_equal(submits_by_process(trace), "12");
    assert_int_equal(trace_count(trace, "gpu"), 12);
}

static void closing_every_descriptor_loses_nothing_and_spoils_no_file(void **state)
{
    struct trace *trace = trace_command(&(struct command){.argv = LIFETIME("close-all")});
    size_t size;

    assert_string_equal(trace->program->err, "");
    assert_string_equal(trace->warnings, "");
    assert_int_equal(trace_count(trace, "gpu"), 10);
    scratch_read(scratch_path("own"), &size);
    assert_int_equal(size, 0);
}

static void exit_without_cleanup_loses_nothing(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = LIFETIME("exit-without-cleanup"),
        .env = LIST("LSAN_OPTIONS=detect_leaks=0"),
        .stack = stack_of(state),
    });

    assert_int_equal(trace_count(trace, "gpu"), 5);
    assert_string_equal(trace->warnings, "");
}

static void exit_does_not_wait_for_a_batch_that_never_runs(void **state)
{
    struct trace *trace =
        trace_command(&(struct command){.argv = LIFETIME("exit-with-work-pending")});

    assert_string_equal(submits_by_process(trace), "6");
    assert_int_equal(trace_count(trace, "gpu"), 5);
}

static void calls_from_an_exit_handler_work_and_are_recorded(void **state)
{
    struct trace *trace = trace_command(&(struct command){.argv = LIFETIME("exit-handler")});

    assert_string_equal(submits_by_process(trace), "10");
    assert_int_equal(trace_count(trace, "gpu"), 10);
}

static void the_layer_calls_no_driver_whose_exit_handler_has_run(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = LIFETIME("exit-without-cleanup"),
        .env = LIST("FAKE_GPU_EXIT_HANDLER=1"),
        .layers = LAYER_FAKE_GPU,
    });

    assert_int_equal(trace_count(trace, "gpu"), 5);
}

/* How soon the batches are written is a rate, which `tests/bench/run death` measures. */
static void an_idle_programs_batches_are_written_and_outlast_its_death(void **state)
{
    int signal = *(const int *)*state;
    const char *capture = scratch_path("capture");
    struct process *program =
        process_start(&(struct command){.argv = LIFETIME("linger"), .capture = capture});

    process_await_output(program, "idle");
    trace_await(program, capture, "category = 'gpu'", 5);
    process_signal(program, signal);
    assert_int_equal(process_wait(program)->status, 128 + signal);

    struct trace *trace = trace_convert(capture);
    assert_int_equal(trace_count(trace, "gpu"), 5);
    assert_contains(trace->warnings, "was killed, crashed");
}

static void the_layer_handles_no_signal_and_its_threads_take_only_their_own_faults(void **state)
{
    struct command command = {.argv = LIFETIME("signals")};
    const char *without = run_ok(&command)->out;
    command.capture = scratch_path("capture");
    const char *with = run_ok(&command)->out;

    assert_string_equal(strstr(with, "main thread:"), strstr(without, "main thread:"));

    size_t added = count_occurrences(with, "Name:") - count_occurrences(without, "Name:");
    assert_true(added > 0);
    assert_int_equal(count_occurrences(with, "Name:\tqprof"), added);
    for (const char *line = with; (line = strstr(line + 1, "Name:\tqprof"));) {
        unsigned long long blocked = strtoull(strstr(line, "SigBlk:") + 7, NULL, 16);
        for (int number = 1; number <= SIGRTMAX; number++) {
            bool reserved =
                number == SIGKILL || number == SIGSTOP || (number > SIGSYS && number < SIGRTMIN);
            bool is_fault = number == SIGSEGV || number == SIGBUS || number == SIGFPE ||
                            number == SIGILL || number == SIGSYS || number == SIGTRAP;
            if (!reserved && (blocked >> (number - 1) & 1) == is_fault)
                fail_test("signal %d is wrongly masked in:\n%s", number, line);
        }
    }
}

static void memory_is_flat_over_ten_million_submits(void **state)
{
#ifdef SANITIZER_RUNTIME
    /* ASan is too slow for more, and holds freed memory back unless told not to. */
    const char *const *env = LIST("FAKE_GPU_INSTANT=1", "SUBMITS=1000000",
                                  "ASAN_OPTIONS=verify_asan_link_order=0:quarantine_size_mb=0");
#else
    const char *const *env = LIST("FAKE_GPU_INSTANT=1", "SUBMITS=10000000");
#endif
    const char *out = run_ok(&(struct command){
                                 .argv = LIFETIME("many-submits"),
                                 .env = env,
                                 .capture = scratch_path("capture"),
                                 .layers = LAYER_FAKE_GPU,
                                 .timeout_s = 600,
                             })
                          ->out;
    double early_kb = number_after(out, "resident kB at 2:");
    double late_kb = number_after(out, "resident kB at 10:");

    print_message("resident: %.0f kB after a fifth, %.0f kB at the end\n", early_kb, late_kb);
    assert_between(late_kb, 0, early_kb + 1024);
    assert_true(number_after(out, "capture bytes at 10:") >
                number_after(out, "capture bytes at 9:") + 1e6);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_ON_BOTH_STACKS(programs_for_each_version_of_vulkan_are_recorded),
        TEST_ON_BOTH_STACKS(instances_made_in_turn_share_one_capture),
        TEST_ON_BOTH_STACKS(destroying_one_instance_leaves_the_others_recorded),
        TEST(forked_helpers_repeat_no_event_and_inherit_no_file),
        TEST(a_forked_child_that_renders_is_a_process_of_its_own),
        TEST(exec_keeps_what_came_before_it),
        TEST_ON_BOTH_STACKS(exit_without_cleanup_loses_nothing),
        TEST(exit_does_not_wait_for_a_batch_that_never_runs),
        TEST(calls_from_an_exit_handler_work_and_are_recorded),
        TEST(the_layer_calls_no_driver_whose_exit_handler_has_run),
        TEST(closing_every_descriptor_loses_nothing_and_spoils_no_file),
        TEST_WITH(an_idle_programs_batches_are_written_and_outlast_its_death, "SIGKILL",
                  &(int){SIGKILL}),
        TEST_WITH(an_idle_programs_batches_are_written_and_outlast_its_death, "SIGSEGV",
                  &(int){SIGSEGV}),
        TEST(the_layer_handles_no_signal_and_its_threads_take_only_their_own_faults),
        TEST(memory_is_flat_over_ten_million_submits),
    };

    return RUN_TESTS(tests, NULL);
}
