/* Names and stacks of Windows code, under real Wine. */
#include "record/sampling.h"
#include "wine/wine.h"

#define THREAD_ROOT ";RtlUserThreadStart;BaseThreadInitThunk;run_library;"
#define C_STACK THREAD_ROOT "work;rebuild;large_frame;leaf;"
#define CPP_STACK THREAD_ROOT "work;world::Grid<int>::rebuild;large_frame;leaf;"

static struct wine_run host;
static struct trace *trace;

/* Each is loaded where the one before was. The files are gone when the capture is read. */
static int record_libraries(void **state)
{
    static const char script[] =
        "tool=x86_64-w64-mingw32; mkdir lib lib/beside lib/other; cd lib;"
        "cp \"$1\" dwarf.dll;"
        "$tool-strip --strip-debug -o coff.dll \"$1\";"
        "$tool-strip -o stripped.dll \"$1\";"
        "$tool-objcopy --only-keep-debug \"$1\" linked.debug;"
        "$tool-objcopy --add-gnu-debuglink=linked.debug stripped.dll linked.dll;"
        "cp \"$2\" beside/pdb.dll; cp \"$3\" beside/msvc.pdb;"
        "cp \"$2\" other/nopdb.dll; cp \"$4\" other/msvc.pdb";
    const char *const *names =
        LIST("dwarf", "coff", "stripped", "linked", "beside/pdb", "other/nopdb");
    const char *const *argv = LIST(TEST_PROGRAM("host.exe"));

    SHELL(script, TEST_PROGRAM("mingw.dll"), TEST_PROGRAM("msvc.dll"), TEST_PROGRAM("msvc.pdb"),
          TEST_PROGRAM("frames.pdb"));
    for (; *names; names++)
        argv = join_lists(argv, LIST(scratch_printf("%s/lib/%s.dll", scratch_dir(), *names)));
    host = wine_record(&(struct wine_command){.argv = argv});
    SHELL("rm -r lib game", "");
    trace = convert(LIST(host.capture), NULL);
    return 0;
}

static void assert_usual_stack(struct trace *in, const char *thread, const char *pattern)
{
    const char *stack = trace_text(in,
                                   "select stack from sample where thread = '%s' group by stack "
                                   "order by count(*) desc limit 1",
                                   thread);

    if (!trace_int(in, "select '%s' glob '%s'", stack, pattern))
        fail_test("%s has %s, not %s", thread, stack, pattern);
}

static void dwarf_gives_inlined_functions(void **state)
{
    assert_usual_stack(trace, "dwarf.dll", C_STACK "mix;");
}

static void coff_symbols_name_static_functions(void **state)
{
    assert_usual_stack(trace, "coff.dll", C_STACK);
}

static void a_debug_link_is_followed(void **state)
{
    assert_usual_stack(trace, "linked.dll", C_STACK "mix;");
}

static void a_stripped_module_has_exports_and_groups_by_function(void **state)
{
    const char *script = "printf %x $((0x$(x86_64-w64-mingw32-nm \"$1\" | sed -n \"s/ t $2$//p\") -"
                         " 0x$(objdump -p \"$1\" | sed -n 's/^ImageBase\\s*//p')))";

    assert_usual_stack(trace, "stripped.dll",
                       scratch_printf(THREAD_ROOT
                                      "work;rebuild;stripped.dll+0x%s;stripped.dll+0x%s;",
                                      SHELL(script, TEST_PROGRAM("mingw.dll"), "large_frame")->out,
                                      SHELL(script, TEST_PROGRAM("mingw.dll"), "leaf")->out));
}

static void a_pdb_beside_the_module_is_read(void **state)
{
    assert_usual_stack(trace, "pdb.dll", CPP_STACK "mix;");
}

static void a_pdb_of_another_build_is_not_and_msvc_exports_are_demangled(void **state)
{
    assert_usual_stack(trace, "nopdb.dll",
                       THREAD_ROOT "work;world::Grid<int>::rebuild;nopdb.dll+0x*;nopdb.dll+0x*;");
}

static void symbols_adds_a_pdb_or_an_unstripped_module_later(void **state)
{
    SHELL("mkdir symbols; cp \"$1\" symbols/one; cp \"$2\" symbols/two", TEST_PROGRAM("msvc.pdb"),
          TEST_PROGRAM("mingw.dll"));
    struct trace *named = convert(LIST(host.capture, "--symbols", "symbols"), NULL);

    assert_usual_stack(named, "nopdb.dll", CPP_STACK "mix;");
    assert_usual_stack(named, "stripped.dll", C_STACK "mix;");
}

static void a_wait_shows_the_windows_code_that_asked_for_it(void **state)
{
    const char *const *stacks = LIST(";*;WaitForSingleObject;wait_for_event;main;",
                                     ";*;NtWaitForAlertByThreadId;*;wait_for_condition;main;",
                                     ";*;NtDelayExecution;*;wait_for_time;main;");

    for (; *stacks; stacks++)
        assert_int_equal(
            trace_int(trace,
                      "select count(*) from sleep where stack glob '%s*;RtlUserThreadStart;' and "
                      "dur > 40e6",
                      *stacks),
            1);
}

/* The thread has run on by the time that its other stack could be read. */
static void a_sample_on_the_unix_side_ends_at_its_windows_caller(void **state)
{
    const char *condition = "select count(*) from sample where thread = 'host.exe' and stack glob";

    assert_true(trace_int(trace, "%s ';[[]cut];NtQueryVirtualMemory;*;NtQueryVirtualMemory;*'",
                          condition) > 0);
    assert_int_equal(
        trace_int(trace, "%s '*;make_system_calls;*NtQueryVirtualMemory;*;Nt*'", condition), 0);
}

static void i386_code_has_names_and_frame_pointer_stacks(void **state)
{
    const char *capture =
        record(LIST("--", TEST_PROGRAM("load_pe32"), TEST_PROGRAM("i386.dll"), "40000000"));

    assert_share(convert(LIST(capture), NULL), "leaf", "*;main;work;rebuild;large_frame;leaf;",
                 0.9);
}

static void a_recording_by_perf_is_named_and_unwound(void **state)
{
    SHELL("perf record -q -N -k CLOCK_MONOTONIC -e cpu-clock -d --call-graph dwarf \"$@\" 40000000",
          TEST_PROGRAM("load_pe"), TEST_PROGRAM("entry.dll"));
    assert_stacks(convert(LIST("perf.data"), NULL), "leaf",
                  "*;main;work;world::Grid<int>::rebuild;large_frame;leaf;*");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(dwarf_gives_inlined_functions),
        TEST(coff_symbols_name_static_functions),
        TEST(a_debug_link_is_followed),
        TEST(a_stripped_module_has_exports_and_groups_by_function),
        TEST(a_pdb_beside_the_module_is_read),
        TEST(a_pdb_of_another_build_is_not_and_msvc_exports_are_demangled),
        TEST(symbols_adds_a_pdb_or_an_unstripped_module_later),
        TEST(a_wait_shows_the_windows_code_that_asked_for_it),
        TEST(a_sample_on_the_unix_side_ends_at_its_windows_caller),
        TEST(i386_code_has_names_and_frame_pointer_stacks),
        TEST(a_recording_by_perf_is_named_and_unwound),
    };

    return RUN_TESTS(tests, record_libraries);
}
