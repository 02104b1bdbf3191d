/* numba's LLVM tells of its code as modules, or with a switch through the JIT profiling API. */
#include "itt.h"
#include "record/sampling.h"

static void a_compiled_function_has_its_tasks_and_its_name(void **state)
{
    const char *capture = scratch_path("capture");

    run_ok(&(struct command){
        .argv = LIST(QPROF, "record", "-o", capture, "--", DEPS_DIR "/numba/bin/python",
                     SOURCE_DIR "/tests/itt/tasks.py", BUILD_DIR "/tests/lib/libitt_calls.so"),
        .env = LIST("NUMBA_ENABLE_PROFILING=1", *state),
        .foreign = true,
    });

    struct trace *trace = convert(LIST(capture), NULL);
    assert_string_equal(
        trace_text(trace, "select name, count(*) from slice where category = 'itt' group by 1"),
        "even\t20\nodd\t20");
    assert_between(trace_real(trace,
                              "select avg(stack glob '*;__main__::simulate*;') from sample p "
                              "join slice s on p.ts between s.ts and s.ts + s.dur where "
                              "s.category = 'itt' and tid = pid"),
                   0.99, 1);
    if (strstr(*state, "=0"))
        assert_share(trace, "__main__::simulate*", "*;Py_RunMain;*", 0.99);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(a_compiled_function_has_its_tasks_and_its_name, "modules",
                  "INTEL_JIT_BACKWARD_COMPATIBILITY=0"),
        TEST_WITH(a_compiled_function_has_its_tasks_and_its_name, "methods",
                  "INTEL_JIT_BACKWARD_COMPATIBILITY=1"),
    };

    return RUN_TESTS(tests, NULL);
}
