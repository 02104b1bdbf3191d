/* What `qprof jit` prints, and how it fails. */
#include "dump_writer.h"
#include "jit_support.h"

#define MS 1000000ull
#define START_NS (1000 * MS)

static const char *toy_capture;

static int record_toy(void **state)
{
    toy_capture = record_jit(LIST(TOY_JIT, "dump"), NULL).capture;
    return 0;
}

static struct dump begin_dump(const char *name)
{
    struct dump dump = {fopen(scratch_path(name), "w"), 7, 0};

    assert_non_null(dump.file);
    dump_header(&dump, START_NS, 0);
    return dump;
}

static const char *write_tiers(void)
{
    static const uint8_t code[32];
    struct dump dump = begin_dump("tiers");

    dump_load(&dump, START_NS, 0x1000, "JS:~draw /a.js:3:1", code, 4);
    dump_load(&dump, START_NS + 1 * MS, 0x2000, "JS:^draw /a.js:3:1", code, 16);
    dump_load(&dump, START_NS + 2 * MS, 0x3000, "JS:^step /a.js:9:1", code, 32);
    dump_load(&dump, START_NS + 25 * MS, 0x4000, "JS:*draw /a.js:3:1", code, 8);
    fclose(dump.file);
    return "tiers";
}

static void a_dump_alone_lists_tiers_and_recompiles(void **state)
{
    assert_string_equal(
        run_jit(LIST(write_tiers()))->out,
        "process (pid 7)\n"
        "  compiled            3 pieces, 56 bytes\n"
        "  recompiled          1 piece, 8 bytes\n"
        "  samples             none, so what ran is not known\n"
        "\n"
        "Code\n"
        " loaded ms    bytes  compile  samples    total  tier       name\n"
        "       1.0       16      1/2        0        0  Sparkplug  JS:^draw /a.js:3:1\n"
        "       2.0       32      1/1        0        0  Sparkplug  JS:^step /a.js:9:1\n"
        "      25.0        8      2/2        0        0  TurboFan   JS:*draw /a.js:3:1\n"
        "\n"
        "--all adds 1 piece of the interpreter and stubs with no samples.\n");
    assert_contains(run_jit(LIST("tiers", "--all"))->out, "interpreter  JS:~draw");
    assert_contains(run_jit(LIST("tiers", "--sort", "size", "-n", "1"))->out,
                    "name\n       2.0       32      1/1        0        0  Sparkplug  JS:^step "
                    "/a.js:9:1\n       ... and 2 more\n");
}

static void json_has_an_entry_for_each_load(void **state)
{
    json_object *process = jit_process(LIST(write_tiers()));
    json_object *code = json_object_array_get_idx(member(process, "code"), 3);

    assert_int_equal(int_member(process, "pid"), 7);
    assert_int_equal(json_object_array_length(member(process, "code")), 4);
    assert_string_equal(text_member(code, "name"), "JS:*draw /a.js:3:1");
    assert_string_equal(text_member(code, "function"), "draw /a.js:3:1");
    assert_int_equal(int_member(code, "size"), 8);
    assert_int_equal(int_member(code, "loaded_ns"), START_NS + 25 * MS);
    assert_int_equal(int_member(code, "compile"), 2);
    assert_int_equal(int_member(code, "line"), 3);
}

static void counts_agree_with_the_trace(void **state)
{
    struct trace *trace = convert(LIST(toy_capture), NULL);
    json_object *process = jit_process(LIST(toy_capture)), *step;
    int64_t samples = 0;

    assert_int_equal(int_member(hottest_code(process, "second"), "total_samples"),
                     samples_in(trace, "*;second;*"));
    assert_int_equal(int_member(hottest_code(process, "second"), "samples"),
                     samples_in(trace, "*;second;"));
    json_foreach (step, member(process, "warm_up")) {
        int64_t start_ns = int_member(step, "start_ns");
        assert_int_equal(
            int_member(step, "samples"),
            trace_int(trace, "select count(*) from sample where ts - %lld between 0 and %lld",
                      (long long)start_ns, int_member(step, "duration_ms") * 1000000ll - 1));
        samples += int_member(step, "samples");
    }
    assert_int_equal(samples, samples_in(trace, "*"));
}

static void code_that_never_ran_is_listed_apart(void **state)
{
    const char *out = run_jit(LIST(toy_capture))->out;
    const char *unseen = strstr(out, "\nCompiled, and never seen running\n");

    assert_contains(out, "never seen running  1 piece, 16 bytes\n");
    assert_non_null(unseen);
    assert_contains(unseen, " unused\n");
    assert_lacks(unseen, " first\n");
}

static void the_dump_has_samples_at_their_instructions(void **state)
{
    json_object *first = hottest_code(jit_process(LIST(toy_capture, "--dump", "fir?t")), "*");
    json_object *call = json_object_array_get_idx(member(first, "instructions"), 3);

    assert_string_equal(text_member(call, "text"), "call rdi");
    assert_int_equal(int_member(call, "line"), 11);
    assert_between(int_member(call, "inner_samples"), int_member(first, "total_samples") - 1,
                   int_member(first, "total_samples"));
    assert_contains(run_jit(LIST(toy_capture, "--dump", "first"))->out,
                    scratch_printf("; toy.script:11\n%16d       7  ffd7               call rdi\n",
                                   (int)int_member(call, "inner_samples")));
}

static void jumps_and_calls_show_where_they_go(void **state)
{
    static const uint8_t code[] = {0xe8, 0xfb, 0x0f, 0, 0, 0xeb, 0xf9, 0x06, 0xc3};
    struct dump dump = begin_dump("calls");

    dump_load(&dump, START_NS, 0x2000, "callee", code + 8, 1);
    dump_load(&dump, START_NS, 0x1000, "caller", code, sizeof(code));
    fclose(dump.file);

    const char *out = run_jit(LIST("calls", "--dump", "caller"))->out;
    assert_contains(out, "call 0x2000 <callee>\n");
    assert_contains(out, "jmp +0x0\n");
    assert_contains(out, "7  06                 (unknown)\n                       8  c3 ");
}

static void names_stay_text(void **state)
{
    static const char map[] = "1000 10 a\x1b[2J\"\\\xff%s\n";

    scratch_write("perf-7.map", map, strlen(map));
    assert_contains(run_jit(LIST("perf-7.map"))->out, "a\\x1b[2J\"\\\\xff%s\n");
    assert_contains(run_jit(LIST("perf-7.map", "--dump", "a"))->out,
                    "a\\x1b[2J\"\\\\xff%s\n  pid 7, 16 bytes at 0x1000\n  0 samples, 0 with its "
                    "calls\n  Not disassembled: a perf map holds no machine code");
    assert_string_equal(text_member(hottest_code(jit_process(LIST("perf-7.map")), "a*"), "name"),
                        "a\x1b[2J\"\\\xef\xbf\xbd%s");
}

static void assert_fails(const char *const *arguments, int status, const char *text)
{
    const struct process *process = run_jit(arguments);

    assert_contains(process->err, text);
    assert_int_equal(process->status, status);
}

static void bad_input_is_named_with_its_cause(void **state)
{
    size_t size;
    const char *bytes = scratch_read(scratch_path(write_tiers()), &size);

    scratch_write("cut", bytes, size - 3);
    assert_fails(LIST("cut"), 0, "cut: cut off at byte 317; kept the 3 loads before it");
    scratch_write("short", bytes, 20);
    assert_fails(LIST("short"), 1, "short: cut off inside its header");
    scratch_write("some.map", "1000 10 a\n", 10);
    assert_fails(LIST("some.map"), 1, "name it perf-PID.map");
    scratch_write("perf-7.map", "1000 10 a\nnonsense\n", 19);
    assert_fails(LIST("perf-7.map"), 0, "perf-7.map: line 2 is not START SIZE NAME");

    assert_fails(LIST("tiers", "--dump", "nothing"), 1, "no code matches 'nothing'");
    assert_fails(LIST("tiers", "--sort", "name"), 2,
                 "--sort takes samples, time, size or compiles");
    assert_fails(LIST("--json"), 2, "name a capture");
    assert_fails(LIST(record(LIST("--", "true"))), 0, "no JIT code in these inputs");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_dump_alone_lists_tiers_and_recompiles),
        TEST(json_has_an_entry_for_each_load),
        TEST(counts_agree_with_the_trace),
        TEST(code_that_never_ran_is_listed_apart),
        TEST(the_dump_has_samples_at_their_instructions),
        TEST(jumps_and_calls_show_where_they_go),
        TEST(names_stay_text),
        TEST(bad_input_is_named_with_its_cause),
    };
    return RUN_TESTS(tests, record_toy);
}
