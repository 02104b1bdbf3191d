/* Samples in code that was announced through ITT, under `qprof record`. */
#include "analysis/readers.h"
#include "itt.h"
#include "record/sampling.h"

#define MIN_SAMPLES 40

static struct trace *trace_runtime(const char *scenario, const char **capture)
{
    *capture = record(LIST("--", "env", "MODULE=" BUILD_DIR "/tests/libexec/module.o",
                           TEST_PROGRAM("runtime"), scenario));
    return convert(LIST(*capture), NULL);
}

static void assert_before(struct trace *trace, const char *pattern, const char *later)
{
    assert_between(samples_in(trace, pattern), MIN_SAMPLES, 200);
    assert_true(trace_int(trace, "select max(ts) from sample where stack glob '%s'", pattern) <
                trace_int(trace, "select min(ts) from sample where stack glob '%s'", later));
}

static void methods_name_the_samples_of_their_own_time(void **state)
{
    const char *capture;
    struct trace *trace = trace_runtime("methods", &capture);

    assert_before(trace, "*;first;", "*;[[]anon]*;");
    assert_before(trace, "*;[[]anon]*;", "*;vm::second;");
    assert_int_equal(trace_count(trace, "jit"), 3);

    const char *listing =
        run_ok(&(struct command){.argv = LIST(QPROF, "jit", "--dump", "first", capture)})->out;
    assert_contains(listing, "a.lua:10");
    assert_contains(listing, "a.lua:20");
    assert_contains(listing, "inlined helper");
    assert_contains(listing, "ret");
}

static void a_module_gives_names_lines_and_unwind_tables(void **state)
{
    const char *capture;
    struct trace *trace = trace_runtime("modules", &capture);

    assert_before(trace, "*;module_inner;", "*;[[]anon]*;");
    assert_before(trace, "*;[[]anon]*;", "*;plugin.bin;");
    assert_stacks(trace, "module_inner", ";_start;*;run_code*;module_outer;module_inner;");
    assert_contains(
        run_ok(&(struct command){.argv = LIST(QPROF, "jit", "--dump", "module_inner", capture)})
            ->out,
        "module.c:6");
}

static void onednn_gives_its_tasks_and_its_kernels(void **state)
{
    const char *capture = record(LIST("--", "env", "OMP_NUM_THREADS=1",
                                      "LSAN_OPTIONS=detect_leaks=0", TEST_PROGRAM("onednn")));
    struct trace *trace = convert(LIST(capture), NULL);

    assert_int_equal(trace_int(trace,
                               "select count(*) from slice s join slice p on p.id = s.parent_id "
                               "where s.name = 'matmul' and p.name = 'infer'"),
                     40);

    const char *json =
        run_ok(&(struct command){.argv = LIST(QPROF, "report", "--json", capture)})->out;
    assert_string_equal(
        json_eval(json,
                  "[t['count'] for t in j['processes'][0]['tasks'] if t['name'] == 'matmul']"),
        "[40]");
    assert_true(trace_count(trace, "jit") > 0);
    assert_true(samples_in(trace, "*;jit_*;") > 10);
    assert_int_equal(samples_in(trace, "*;[[]anon]*;"), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(methods_name_the_samples_of_their_own_time),
        TEST(a_module_gives_names_lines_and_unwind_tables),
        TEST(onednn_gives_its_tasks_and_its_kernels),
    };

    return RUN_TESTS(tests, NULL);
}
