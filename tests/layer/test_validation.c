/* Below qprof, the validation layers report nothing of real programs that they do not report
 * without it. */
#include "support/test.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* Well over ten frames of any of the programs. */
#define ENOUGH_BYTES 100000

static void validation_is_below_qprof_and_checks_synchronization(void **state)
{
    struct process *program = run_ok(&(struct command){
        .argv = LIST(TEST_PROGRAM("batches"), "hazard"),
        .env = LIST("VK_LOADER_DEBUG=layer"),
        .capture = scratch_path("capture"),
        .stack = stack_of(state),
        .layers = LAYER_VALIDATION,
    });
    const char *chain = strstr(program->err, "vkCreateDevice layer callstack");

    assert_non_null(chain);
    assert_contains(chain, "VK_LAYER_qprof");
    assert_contains(strstr(chain, "VK_LAYER_qprof"), "VK_LAYER_KHRONOS_validation");
    assert_contains(program->out, "Validation Error: [ SYNC-HAZARD-WRITE-AFTER-WRITE ]");
}

/* Runs the program without qprof until it has caused every kind of message in `messages`. */
static void assert_same_without_qprof(struct command command, const char *messages)
{
    struct process *without = NULL;
    const char *seen = "";

    command.capture = NULL;
    while ((messages = strstr(messages, "Validation "))) {
        size_t length = strcspn(messages, "]\n");
        const char *heading = scratch_printf("%.*s", (int)length, messages);

        if (!strstr(seen, heading)) {
            print_message("%s] needs to come without qprof too\n", heading);
            without = without ? without : process_start(&command);
            seen = process_await_output(without, heading);
        }
        messages += length;
    }
}

static struct process *run_for_a_while(const struct command *command)
{
    struct process *program = process_start(command);
    const char *file = scratch_printf("%s/%d.qprof", command->capture, program->pid);
    struct stat info;

    while (process_is_running(program) && (stat(file, &info) != 0 || info.st_size < ENOUGH_BYTES))
        usleep(20000);
    process_signal(program, SIGTERM);
    return process_wait(program);
}

static void assert_no_new_message(struct command command, bool endless)
{
    command.capture = scratch_path("capture");
    command.layers = LAYER_VALIDATION;
    command.display = true;
    struct process *program = endless ? run_for_a_while(&command) : run_ok(&command);
    struct trace *trace = trace_convert(command.capture);

    assert_true(trace_count(trace, "frame") >= 10);
    assert_true(trace_count(trace, "gpu") >= 10);
    assert_same_without_qprof(command, program->out);
}

static void vkcube_causes_no_new_message(void **state)
{
    assert_no_new_message((struct command){.argv = LIST("vkcube", "--c", "100"),
                                           .stack = stack_of(state),
                                           .foreign = true},
                          false);
}

static void vkd3d_gears_causes_no_new_message(void **state)
{
    assert_no_new_message(
        (struct command){.argv = LIST("vkd3d-gears"), .stack = stack_of(state), .foreign = true},
        true);
}

static void glxgears_on_zink_causes_no_new_message(void **state)
{
    assert_no_new_message(
        (struct command){
            .argv = LIST("glxgears"),
            .env = LIST("MESA_LOADER_DRIVER_OVERRIDE=zink", "GALLIUM_DRIVER=zink",
                        "LIBGL_ALWAYS_SOFTWARE=1"),
            .stack = stack_of(state),
            .foreign = true,
        },
        true);
}

static void the_demo_causes_no_message_at_all(void **state)
{
    struct trace *trace = trace_validated(&(struct command){
        .argv = LIST(QPROF_DEMO, "--frames", "100", "--in-flight", "3", "--causes", "compile",
                     "--render-thread"),
        .env = LIST("QPROF_RENDER_PASSES=1", "QPROF_TIMESTAMP_BUDGET=5"),
        .stack = stack_of(state),
    });

    assert_int_equal(trace_count(trace, "gpu"), 100);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_ON_BOTH_STACKS(validation_is_below_qprof_and_checks_synchronization),
        TEST_ON_BOTH_STACKS(vkcube_causes_no_new_message),
        TEST_ON_BOTH_STACKS(vkd3d_gears_causes_no_new_message),
        TEST_ON_BOTH_STACKS(glxgears_on_zink_causes_no_new_message),
        TEST_ON_BOTH_STACKS(the_demo_causes_no_message_at_all),
    };

    return RUN_TESTS(tests, NULL);
}
