/* CPython, with its support for perf and with qprof_jit.py. */
#include "jit_support.h"
#include "python_checks.h"

static void short_lived_traces_have_the_right_names(void **state)
{
    struct recorded python =
        record_jit(LIST(PYTHON, "-m", "qprof_jit", SCRIPT("traces.py"), "churn", "40"), NULL);
    struct trace *trace = convert(LIST(python.capture), NULL);

    assert_between(share_named_right(trace, python.process->out, "py::*trace::", ":*"), 0.9, 1);
    assert_int_equal(trace_slices(trace, "name glob '*qprof_jit.py*'"), 0);
}

static struct process *run_module(const char *python, const char *const *arguments)
{
    return run(&(struct command){
        .argv = join_lists(LIST(python, "-B", "-m", "qprof_jit"), arguments),
        .env = LIST("LD_PRELOAD", "PYTHONPATH=" BUILD_DIR "/share/qprof/python"),
    });
}

static void the_script_runs_as_it_would_alone_but_with_the_jit_on(void **state)
{
    static const char script[] = "import sys, sibling\n"
                                 "print(__name__, sys.argv[1:], sys._jit.is_enabled())\n"
                                 "sys.exit(3)\n";

    SHELL("mkdir \"$1\" dumps; touch \"$1\"/sibling.py", "game");
    scratch_write("game/main.py", script, strlen(script));
    struct process *python = run_module(PYTHON, LIST("-o", "dumps", "game/main.py", "-o", "x"));

    assert_string_equal(python->err, "");
    assert_string_equal(python->out, "__main__ ['-o', 'x'] True\n");
    assert_int_equal(python->status, 3);
    SHELL("test -s \"$1\"/jit-*.dump", "dumps");
    assert_contains(run_module(PYTHON, LIST("-m", "calendar", "2001", "2"))->out, "February 2001");
}

static void its_module_outlives_its_last_line_and_its_tracebacks_are_its_own(void **state)
{
    static const char script[] =
        "import atexit, pickle, sys\n"
        "class Save: size: int\n"
        "atexit.register(lambda: print(pickle.dumps(Save()), Save.__annotations__, sys.path[0]))\n"
        "raise ValueError(__file__)\n";
    const char *const *ways[] = {LIST("game/__main__.py"), LIST("game"), LIST("-m", "game")};

    SHELL("mkdir \"$1\"", "game");
    scratch_write("game/__main__.py", script, strlen(script));
    for (size_t i = 0; i < sizeof(ways) / sizeof(ways[0]); i++) {
        const struct process *under = run_module(PYTHON, ways[i]);
        const struct process *alone = run(&(struct command){
            .argv = join_lists(LIST(PYTHON, "-B"), ways[i]), .env = LIST("LD_PRELOAD")});

        assert_contains(alone->out, "Save");
        assert_string_equal(under->out, alone->out);
        assert_string_equal(under->err, alone->err);
        assert_int_equal(under->status, alone->status);
    }
}

static void a_python_that_described_no_code_is_pointed_to_the_module(void **state)
{
    struct recorded python = record_jit(LIST(PYTHON, "-c", "pass"), LIST("PYTHON_JIT=1"));
    const char *advice = run_jit(LIST(python.capture))->err;

    assert_contains(advice, "-m qprof_jit");
    assert_lacks(advice, "qprof record --jit'");
}

static void what_cannot_work_is_said_plainly(void **state)
{
    assert_contains(run_module("/usr/bin/python3", LIST(SCRIPT("frames.py")))->err, "has no JIT");
    assert_contains(run_module(PYTHON, LIST("missing.py"))->err, "missing.py: no such file");
    assert_contains(run_module(PYTHON, LIST("-o", "nowhere", SCRIPT("frames.py")))->err,
                    ".dump: No such file or directory");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(python_functions_appear_among_native_frames, "3.14", PYTHON),
        TEST_WITH(each_side_trace_has_its_own_name_and_an_exit_that_leads_to_it, "3.14", PYTHON),
        TEST_WITH(python_traces_have_names_lines_and_micro_ops, "3.14", PYTHON),
        TEST(short_lived_traces_have_the_right_names),
        TEST(the_script_runs_as_it_would_alone_but_with_the_jit_on),
        TEST(its_module_outlives_its_last_line_and_its_tracebacks_are_its_own),
        TEST(a_python_that_described_no_code_is_pointed_to_the_module),
        TEST(what_cannot_work_is_said_plainly),
    };
    return RUN_TESTS(tests, NULL);
}
