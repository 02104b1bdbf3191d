/* Real runtimes. test_jit_more_runtimes.c has those that are too big for CI. */
#include "jit_support.h"

#define CHURN "node", "--expose-gc", "--allow-natives-syntax", "--no-compilation-cache"

/* node 20 begins a name with "JS:", and Debian's node 18 with "LazyCompile:". */
static void node_stacks_go_through_native_code_and_back(void **state)
{
    const char *capture = record_jit(LIST("node", SCRIPT("frames.js")), NULL).capture;
    struct trace *trace = convert(LIST(capture), NULL);
    json_object *process = jit_process(LIST(capture));
    json_object *spin = hottest_code(process, "*:[*]spin *");

    assert_stack_share(trace, "*:[*]spin *", ";_start;*:~main *:?revive *:[*]spin *", 0.98);
    assert_string_equal(hottest_line(trace, "*:[*]spin *"), SCRIPT("frames.js:6"));
    assert_contains(trace_text(trace, "select stack from sleep where stack glob '*frames.js*'"
                                      " order by dur desc limit 1"),
                    ":~nap ");
    assert_int_equal(trace_count(trace, "jit"), json_object_array_length(member(process, "code")));
    assert_string_equal(trace->warnings, "");

    assert_string_equal(text_member(spin, "tier"), "TurboFan");
    assert_between(int_member(spin, "compiles"), 2, 20);
    assert_between(int_member(spin, "samples"), int_member(process, "compiled_samples") / 4.0,
                   int_member(process, "compiled_samples"));
    assert_contains(run_jit(LIST(capture, "--dump", ":*spin"))->out,
                    "; frames.js:6  for (let i = 0; i < 200000; i++)");
}

static size_t count_reused_addresses(json_object *process)
{
    json_object *seen = json_object_new_object(), *code;
    size_t count = 0;

    json_foreach (code, member(process, "code")) {
        if (!strstr(text_member(code, "name"), ":*turn"))
            continue;
        count += json_object_object_get_ex(seen, text_member(code, "address"), NULL);
        json_object_object_add(seen, text_member(code, "address"), NULL);
    }
    json_object_put(seen);
    return count;
}

static void node_samples_get_the_code_of_their_time(void **state)
{
    struct recorded node = record_jit(LIST(CHURN, SCRIPT("churn.js")), NULL);

    assert_between(count_reused_addresses(jit_process(LIST(node.capture))), 30, 120);
    assert_between(
        share_named_right(convert(LIST(node.capture), NULL), node.process->out, "*:?", " *"), 0.99,
        1);
}

/* The dump is taken away, which leaves only the files that perf made of it. */
static void perf_inject_gives_the_same_names(void **state)
{
    const char *turns =
        SHELL("perf record -qN --no-bpf-event -e cpu-clock:u -F 1000 -k mono -o plain"
              " \"$@\"; perf inject -j -i plain -o perf.data; rm jit-*.dump",
              CHURN, "--perf-prof", SCRIPT("churn.js"))
            ->out;

    assert_between(share_named_right(convert(LIST("perf.data"), NULL), turns, "*:?", " *"), 0.99,
                   1);
}

static void cling_is_named_from_its_map(void **state)
{
    const char *capture = record_jit(LIST("sh", "-c", "exec \"$0\" --noruntime -nostdinc++ <\"$1\"",
                                          RUNTIME("cling/bin/cling"), SCRIPT("loops.cling")),
                                     NULL)
                              .capture;
    struct trace *trace = convert(LIST(capture), NULL);

    assert_stack_share(trace, "*::inner;", "*;__cling_N5?::outer;__cling_N5?::inner;", 0.98);
    assert_int_equal(samples_in(trace, "*[[]anon]*::inner;"), 0);
    assert_int_equal(trace_slices(trace, "category = 'jit' and name glob '*::inner' and "
                                         "extract_arg(arg_set_id, 'debug.inferred')"),
                     1);
}

/* It writes the lines of all functions first, and one unwind table for them all. */
static void jitlink_code_unwinds_without_frame_pointers(void **state)
{
    const char *capture =
        record_jit(LIST(RUNTIME("llvm/bin/llvm-jitlink"), "--perf-support", CALLBACK_OBJECT), NULL)
            .capture;
    struct trace *trace = convert(LIST(capture), NULL);
    const char *line = hottest_line(trace, "inner");

    assert_stacks(trace, "inner", ";_start;*;main;*qsort*;compare;inner;*");
    assert_between(number_after(line, "callback.c:"), 9, 10);
    assert_string_equal(trace->warnings, "");
}

/* A load that is placed too late would leave the kernel's first samples without a name. */
static void the_tsc_times_of_onednn_are_converted(void **state)
{
    const char *capture = record_jit(LIST("env", "-u", "INTEL_JIT_PROFILER64",
                                          "ASAN_OPTIONS=detect_leaks=0", TEST_PROGRAM("onednn")),
                                     LIST("DNNL_JIT_PROFILE=12", "OMP_NUM_THREADS=1"))
                              .capture;
    struct trace *trace = convert(LIST(capture), NULL);
    json_object *kernel = hottest_code(jit_process(LIST(capture)), "*");

    assert_between(int_member(kernel, "samples"), 10, INT32_MAX);
    assert_between(int_member(kernel, "loaded_ns"), trace_int(trace, "select min(ts) from sample"),
                   int_member(kernel, "first_seen_ns"));
    assert_int_equal(samples_in(trace, "*;[[]anon]+0x????????????;"), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(node_stacks_go_through_native_code_and_back),
        TEST(node_samples_get_the_code_of_their_time),
        TEST(perf_inject_gives_the_same_names),
        TEST(cling_is_named_from_its_map),
        TEST(jitlink_code_unwinds_without_frame_pointers),
        TEST(the_tsc_times_of_onednn_are_converted),
    };
    return RUN_TESTS(tests, NULL);
}
