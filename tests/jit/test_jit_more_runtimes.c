/* The runtimes that are too big for CI. */
#include "hitch_checks.h"
#include "jit_support.h"
#include "python_checks.h"

#define DOTNET RUNTIME("dotnet/lib/dotnet/dotnet")

/* Copies a script here, with `count` of each line that asks to be repeated. */
static const char *expand(const char *script, const char *count)
{
    SHELL("awk -v n=\"$1\" '{ for (i = 0; i < (/repeated$/ ? n : 1); i++) print }' \"$2\" >\"$3\"",
          count, script, basename(script));
    return basename(script);
}

/* For Mono and .NET alike. */
static const char *compile_csharp(const char *source)
{
    static const char settings[] =
        "{\"runtimeOptions\": {\"framework\": "
        "{\"name\": \"Microsoft.NETCore.App\", \"version\": \"10.0.0\"}}}";

    scratch_write("program.runtimeconfig.json", settings, strlen(settings));
    SHELL("PATH=\"$1:$PATH\" mcs -out:program.exe \"$2\"; cp \"$3\" .", RUNTIME("mono/bin"), source,
          FRAME_LIBRARY);
    return "program.exe";
}

/* Returns the hottest code of that name, in which most samples must be. */
static json_object *check(const char *capture, const char *name, const char *stack)
{
    struct trace *trace = convert(LIST(capture), NULL);
    json_object *process = jit_process(LIST(capture));

    assert_stack_share(trace, scratch_printf("*;%s;", name), stack, 0.98);
    assert_between(int_member(process, "compiled_samples"), int_member(process, "samples") / 4.0,
                   int_member(process, "samples"));
    assert_between(samples_in(trace, "*[[]anon]*"), 0, int_member(process, "samples") / 50.0);
    return hottest_code(process, name);
}

static void yjit_blocks_are_no_recompiles(void **state)
{
    const char *capture =
        record_jit(LIST(RUNTIME("ruby/bin/ruby"), "--yjit-perf", SCRIPT("loops.rb")), NULL).capture;
    json_object *inner = check(capture, "?JIT] inner@*", ";_start;*;rb_vm_exec;*");

    assert_string_equal(text_member(inner, "tier"), "YJIT");
    assert_string_equal(text_member(inner, "file"), SCRIPT("loops.rb"));
    assert_null(member(inner, "compiles"));
}

static void zjit_methods_are_named(void **state)
{
    const char *capture =
        record_jit(LIST(RUNTIME("ruby/bin/ruby"), "--zjit", "--zjit-perf", SCRIPT("loops.rb")),
                   NULL)
            .capture;

    assert_string_equal(
        text_member(check(capture, "zjit::inner@*", ";_start;*;rb_vm_exec;*"), "tier"), "ZJIT");
}

static void mono_stacks_are_whole(void **state)
{
    const char *capture =
        record_jit(LIST(RUNTIME("mono/bin/mono"), compile_csharp(SCRIPT("Loops.cs"))), NULL)
            .capture;

    check(capture, "Loops:inner (long)", ";_start;*;Loops:Main ();Loops:outer ();Loops:inner*");
    assert_string_equal(
        text_member(hottest_code(jit_process(LIST(capture)), "call_filter"), "tier"), "stub");
}

static const char *record_dotnet(const char *const *env)
{
    return record_jit(LIST(DOTNET, compile_csharp(SCRIPT("Loops.cs"))), env).capture;
}

static void dotnet_tiers_have_times(void **state)
{
    const char *capture = record_dotnet(NULL);
    json_object *inner = check(capture, "*Loops::inner(int64)*", ";dotnet+*Loops::*");

    assert_contains(text_member(inner, "tier"), "OptimizedTier1");
    assert_between(int_member(inner, "compiles"), 2, 10);
    assert_non_null(member(inner, "loaded_ns"));
    assert_string_equal(run_jit(LIST(capture))->err, "");
}

static void the_map_stands_in_where_dotnet_gives_up_its_dump(void **state)
{
    const char *capture = record_dotnet(LIST("DOTNET_PerfMapStubGranularity=0"));

    assert_null(member(check(capture, "*Loops::inner(int64)*", ";dotnet+*Loops::*"), "loaded_ns"));
    assert_contains(run_jit(LIST(capture))->err, ".dump: cut off at byte");
}

static void java_is_named_from_the_map_that_it_writes_at_exit(void **state)
{
    SHELL("\"$1\" -d . \"$2\"", RUNTIME("java/bin/javac"), SCRIPT("Loops.java"));
    const char *capture = record_jit(LIST(RUNTIME("java/bin/java"), "Loops"), NULL).capture;

    check(capture, "long Loops.[io][nu][nt]er(*)", "*;JavaMain;*");
    assert_string_equal(
        text_member(hottest_code(jit_process(LIST(capture)), "I2C/C2I adapters*"), "tier"), "stub");
}

static void dotnet_is_blamed_though_its_compiler_has_no_symbols(void **state)
{
    assert_compile_is_blamed(LIST(DOTNET, compile_csharp(expand(SCRIPT("Hitch.cs"), "4000"))),
                             "*Hitch::heavy(*", false);
}

static void monos_compiler_is_blamed(void **state)
{
    assert_compile_is_blamed(
        LIST(RUNTIME("mono/bin/mono"), compile_csharp(expand(SCRIPT("Hitch.cs"), "4000"))),
        "Hitch:heavy *", true);
}

static void yjit_is_blamed(void **state)
{
    assert_compile_is_blamed(LIST(RUNTIME("ruby/bin/ruby"), "--yjit-perf",
                                  "--yjit-call-threshold=1", SCRIPT("hitch.rb"), FRAME_LIBRARY),
                             "?JIT] *heavy@*", true);
}

static void numba_is_blamed(void **state)
{
    assert_compile_is_blamed(LIST(RUNTIME("numba/bin/python"), SCRIPT("hitch.py"), FRAME_LIBRARY),
                             "*__main__::heavy", false);
}

static void a_java_thread_that_waits_for_the_compiler_blames_it(void **state)
{
    SHELL("\"$1\" \"$2\"", RUNTIME("java/bin/javac"), expand(SCRIPT("Hitch.java"), "300"));
    assert_compile_is_blamed(LIST(RUNTIME("java/bin/java"), "-Xbatch", "-XX:-TieredCompilation",
                                  "-XX:CompileThreshold=1000", "-XX:-UseOnStackReplacement",
                                  "Hitch", FRAME_LIBRARY),
                             "long Hitch.heavy(long)", true);
}

int main(int argc, char **argv)
{
    const char *next_python = RUNTIME("python-next/bin/python");
    const struct CMUnitTest tests[] = {
        TEST(yjit_blocks_are_no_recompiles),
        TEST(zjit_methods_are_named),
        TEST(mono_stacks_are_whole),
        TEST(dotnet_tiers_have_times),
        TEST(the_map_stands_in_where_dotnet_gives_up_its_dump),
        TEST(java_is_named_from_the_map_that_it_writes_at_exit),
        TEST(dotnet_is_blamed_though_its_compiler_has_no_symbols),
        TEST(monos_compiler_is_blamed),
        TEST(yjit_is_blamed),
        TEST(numba_is_blamed),
        TEST(a_java_thread_that_waits_for_the_compiler_blames_it),
        TEST_WITH(python_functions_appear_among_native_frames, "3.15", next_python),
        TEST_WITH(each_side_trace_has_its_own_name_and_an_exit_that_leads_to_it, "3.15",
                  next_python),
        TEST_WITH(python_traces_have_names_lines_and_micro_ops, "3.15", next_python),
    };
    return RUN_TESTS(tests, NULL);
}
