/* What the command line says to mistakes. */
#include "support/test.h"

#include <sys/stat.h>
#include <unistd.h>

#define CAPTURE (SOURCE_DIR "/tests/data/sideband-1.qprof")
#define ARGS(...) LIST(QPROF, __VA_ARGS__)

static void assert_fails(const char *const *argv, int status, const char *message)
{
    struct process *qprof = run(&(struct command){.argv = argv});

    assert_int_equal(qprof->status, status);
    assert_contains(qprof->err, message);
    assert_string_equal(qprof->out, "");
    assert_int_equal(access(scratch_path("out"), F_OK), -1);
}

static void help_and_version_go_to_standard_output(void **state)
{
    assert_contains(run_ok(&(struct command){.argv = ARGS("--help")})->out, "convert");
    assert_contains(run_ok(&(struct command){.argv = ARGS("record", "-h")})->out,
                    "--render-passes");
    assert_string_equal(run_ok(&(struct command){.argv = ARGS("--version")})->out,
                        "qprof " QPROF_VERSION "\n");
}

static void wrong_usage_gives_status_2(void **state)
{
    assert_fails(LIST(QPROF), 2, "usage: qprof COMMAND");
    assert_fails(ARGS("covert"), 2, "unknown command 'covert'");
    assert_fails(ARGS("convert", "-o", "out"), 2, "name a capture");
    assert_fails(ARGS("convert", CAPTURE), 2, "-o FILE");
    assert_fails(ARGS("convert", CAPTURE, "-o"), 2, "-o needs a value");
    assert_fails(ARGS("report", CAPTURE, "--html", "--all"), 2,
                 "--html needs a value before --all");
    assert_fails(ARGS("convert", CAPTURE, "--fast"), 2, "unknown option --fast");
    assert_fails(ARGS("convert", CAPTURE, "-Z"), 2, "unknown option -Z");
    assert_fails(ARGS("record", "-o", "out"), 2, "a command to run");
    assert_fails(ARGS("record", "-o", "out", "-F", "1k", "true"), 2, "not '1k'");
    assert_fails(ARGS("record", "--render-passes=1", "true"), 2, "takes no value");
    assert_fails(ARGS("record", "--render-passes", "-p", "2147483647"), 2, "running process");
}

static void a_mistyped_word_gets_a_suggestion(void **state)
{
    assert_fails(ARGS("recrod"), 2, "did you mean 'record'?");
    assert_fails(ARGS("conv"), 2, "did you mean 'convert'?");
    assert_fails(ARGS("JIT"), 2, "did you mean 'jit'?");
    assert_fails(ARGS("--verison"), 2, "did you mean '--version'?");
    assert_fails(ARGS("completions", "bsh"), 2, "did you mean bash?");
    assert_fails(ARGS("help", "jti"), 2, "did you mean 'jit'?");
    assert_fails(ARGS("convert", "a", "--ouptut=b"), 2, "did you mean --output?");
    assert_fails(ARGS("jit", "a", "-json", "b"), 2, "unknown option -json; did you mean --json?");
    assert_fails(ARGS("record", "--render-pass-times", "true"), 2, "did you mean --render-passes?");
    assert_fails(ARGS(CAPTURE), 2, scratch_printf("run: qprof report %s\n", CAPTURE));
}

static void a_word_like_no_name_gets_none(void **state)
{
    assert_fails(ARGS("banana"), 2, "'banana'; 'qprof --help' lists them\n");
    assert_fails(ARGS(""), 2, "''; 'qprof --help' lists them\n");
    assert_fails(ARGS(scratch_printf("record%0500d", 0)), 2, "lists them\n");
    assert_fails(ARGS("convert", "--banana"), 2, "unknown option --banana\n");
}

static void a_bad_input_is_named_with_the_cause(void **state)
{
    scratch_write("empty", "", 0);
    scratch_write("picture", "\x89PNG\r\n\x1a\n", 8);
    assert_int_equal(mkdir(scratch_path("folder"), 0700), 0);
    assert_int_equal(mkfifo(scratch_path("pipe"), 0600), 0);

    assert_fails(ARGS("convert", "absent", "-o", "out"), 1, "qprof: absent: No such file");
    assert_fails(ARGS("convert", "empty", "-o", "out"), 1, "qprof: empty: the file is empty");
    assert_fails(ARGS("convert", "picture", "-o", "out"), 1, "qprof: picture: not a capture");
    assert_fails(ARGS("convert", "folder", "-o", "out"), 1, "qprof: folder: no capture");
    assert_fails(ARGS("convert", "pipe", "-o", "out"), 1, "qprof: pipe: ");
    assert_fails(ARGS("convert", CAPTURE, "absent", "-o", "out"), 1, "qprof: absent: ");
}

static void a_name_cannot_command_the_terminal(void **state)
{
    assert_fails(ARGS("convert", "\x1b[2J", "-o", "out"), 1, "qprof: \\x1b[2J: ");
}

static void an_output_that_cannot_be_written_is_a_failure(void **state)
{
    assert_fails(ARGS("convert", CAPTURE, "-o", "absent/out"), 1, "qprof: absent/out: ");
    assert_fails(LIST("sh", "-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh", QPROF, "convert",
                      CAPTURE, "-o", "out"),
                 1, "qprof: out: cannot write: File too large");
}

static void a_failure_leaves_an_earlier_output_alone(void **state)
{
    const char *path = scratch_write("kept.pftrace", "earlier", 7);

    assert_fails(ARGS("convert", "absent", "-o", path), 1, "absent");
    assert_string_equal(scratch_read(path, NULL), "earlier");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(help_and_version_go_to_standard_output),
        TEST(wrong_usage_gives_status_2),
        TEST(a_mistyped_word_gets_a_suggestion),
        TEST(a_word_like_no_name_gets_none),
        TEST(a_bad_input_is_named_with_the_cause),
        TEST(a_name_cannot_command_the_terminal),
        TEST(an_output_that_cannot_be_written_is_a_failure),
        TEST(a_failure_leaves_an_earlier_output_alone),
    };

    return RUN_TESTS(tests, NULL);
}
