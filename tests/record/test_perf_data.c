/* Recordings that perf made, with perf as the judge of what they hold. */
#include "sampling.h"

#include <linux/perf_event.h>
#include <stdlib.h>

#define PERF_RECORD "perf record -qN --no-bpf-event "
#define ON_MONOTONIC PERF_RECORD "-k mono -e cpu-clock:u -F 1000 "
#define DWARF "--call-graph dwarf,16384 -m 512 "

struct recording {
    const char *script; /* makes perf.data of the program $1 */
    const char *program;
};

#define TEST_RECORDING(label, script, program)                                                     \
    TEST_WITH(samples_and_stacks_agree_with_perf_script, label,                                    \
              &((struct recording){script, program}))

/*
 * perf's text goes through a reader of its own, so this checks both. The program's own frames are
 * compared, since perf and libdw choose differently among libc's aliases. perf shows no inlined
 * functions here.
 */
static void assert_agrees_with_perf(const char *path)
{
    static const char stacks[] =
        "select ts, pid, tid, case when instr(stack, ';main;') then replace(replace(replace(substr("
        "stack, instr(stack, ';main;'), instr(stack, ';leaf;') + 6 - instr(stack, ';main;')), "
        "';middle;', ';'), ';burn;', ';'), ';now_ns;', ';') end from sample where stack glob "
        "'*;leaf;*' order by ts";
    const char *count = SHELL("perf script -f -i \"$1\" --header --no-inline --ns -F +pid >script;"
                              "perf script -f -i \"$1\" -G -F time | wc -l",
                              path)
                            ->out;
    struct trace *ours = convert(LIST(path), NULL), *perfs = convert(LIST("script"), NULL);

    assert_int_equal(samples_in(ours, "*"), strtol(count, NULL, 10));
    assert_int_equal(samples_in(perfs, "*"), strtol(count, NULL, 10));
    assert_share(ours, "leaf", "*;main;*", 0.9);
    assert_string_equal(trace_text(ours, "%s", stacks), trace_text(perfs, "%s", stacks));
    assert_string_equal(ours->warnings, "");
}

static void samples_and_stacks_agree_with_perf_script(void **state)
{
    const struct recording *recording = *state;

    SHELL(recording->script, recording->program);
    assert_agrees_with_perf("perf.data");
}

static void perf_reads_what_qprof_records(void **state)
{
    const char *capture =
        record(LIST("--", WORKLOAD, "spin", "60", "bare-jit", "20", "fork", "40"));
    const char *path = scratch_printf("%s/perf.data", capture);

    assert_agrees_with_perf(path);
    assert_contains(SHELL("perf report -f -i \"$1\" --stdio -g none", path)->out, "[.] leaf");
}

static void a_32_bit_stack_copy_is_unwound(void **state)
{
    SHELL(ON_MONOTONIC DWARF "\"$1\" spin 60", WORKLOAD_32);
    assert_stacks(convert(LIST("perf.data"), NULL), "leaf", ";_start;*;main;spin;middle;leaf;*");
}

/* qprof's own notes give the clock readings here, as a sideband file does. */
static void a_stated_clock_lands_within_10_microseconds(void **state)
{
    const char *out = SHELL("\"$1\" record -o capture -- true;" PERF_RECORD
                            "-k \"$2\" -e page-faults:u -c 1 \"$3\" fault 1",
                            QPROF, *state, WORKLOAD)
                          ->out;
    struct trace *trace = convert(LIST("capture", "perf.data"), NULL);

    assert_between(trace_int(trace, "select ts from sample where stack glob '*;touch;'"),
                   number_after(out, "from ") - 10e3, number_after(out, " to ") + 10e3);
    assert_string_equal(trace->warnings, "");
}

static void an_unstated_clock_is_marked_inferred(void **state)
{
    SHELL(PERF_RECORD "-e cpu-clock:u \"$1\" spin 30", WORKLOAD);
    struct trace *trace = convert(LIST("perf.data"), NULL);

    assert_contains(trace->warnings, "next time, use `perf record -k CLOCK_MONOTONIC`");
    assert_int_equal(trace_slices(trace, "name = 'Sample times are inferred' and "
                                         "extract_arg(arg_set_id, 'debug.inferred')"),
                     1);
}

static void an_unstated_clock_is_placed_by_the_samples_inside_vulkan_calls(void **state)
{
    size_t size;
    uint64_t attr_offset;
    struct perf_event_attr attr;

    /* REALTIME is decades off, and then the file is made to forget that it used it. */
    run_ok(&(struct command){.argv =
                                 LIST("sh", "-c",
                                      (PERF_RECORD "-k CLOCK_REALTIME -e cpu-clock:u -F 4000 " DWARF
                                                   "\"$0\" --frames 60"),
                                      QPROF_DEMO),
                             .capture = "capture",
                             .display = true,
                             .foreign = true});
    char *bytes = scratch_read(scratch_path("perf.data"), &size);
    memcpy(&attr_offset, bytes + 24, sizeof(attr_offset));
    memcpy(&attr, bytes + attr_offset, sizeof(attr));
    attr.use_clockid = 0;
    memcpy(bytes + attr_offset, &attr, sizeof(attr));

    struct trace *trace = convert(LIST("capture", scratch_write("unstated", bytes, size)), NULL);
    assert_between(
        trace_real(trace, "select avg(exists (select 1 from slice s where category = 'vulkan' and "
                          "sample.ts between s.ts and s.ts + s.dur)) from sample where stack glob "
                          "'*;main;*;qprof_Queue*'"),
        0.7, 1);
}

static void a_killed_or_cut_off_recording_keeps_its_samples(void **state)
{
    size_t size;

    SHELL(ON_MONOTONIC "\"$1\" spin 100", WORKLOAD);
    char *bytes = scratch_read(scratch_path("perf.data"), &size);
    uint64_t data[2]; /* offset and size */
    int64_t all = samples_in(convert(LIST("perf.data"), NULL), "*");

    memcpy(data, bytes + 40, sizeof(data));
    struct trace *cut = convert(LIST(scratch_write("cut", bytes, data[0] + data[1] - 500)), NULL);
    assert_between(samples_in(cut, "*"), all - 15, all - 1);
    assert_contains(cut->warnings,
                    scratch_printf("kept the %d samples", (int)samples_in(cut, "*")));

    memset(bytes + 48, 0, 8);
    struct trace *killed = convert(LIST(scratch_write("killed", bytes, data[0] + data[1])), NULL);
    assert_int_equal(samples_in(killed, "*"), all);
    assert_contains(killed->warnings, "killed: the recorder did not finish this file");
    assert_true(samples_in(killed, "*leaf*") > all / 2);
}

static void reading_goes_on_after_a_hole(void **state)
{
    SHELL("cp \"$1\" game", WORKLOAD);
    const char *capture = record(LIST("--", "./game", "doze", "300", "spin", "300"));
    int64_t all = samples_in(convert(LIST(capture), NULL), "*");

    SHELL(
        "rm game; cd \"$1\"; zero() { dd if=/dev/zero of=$1 bs=1 seek=$2 count=$3 conv=notrunc; };"
        "zero perf.data $(($(stat -c %s perf.data) / 2)) 1000; "
        "zero record.notes $(($(grep -abom1 clock_nanosleep record.notes | sed 's/:.*//;q') - 8)) "
        "16",
        capture);
    struct trace *trace = convert(LIST(capture), NULL);
    assert_between(samples_in(trace, "*"), all - 15, all);
    assert_stacks(trace, "leaf", "*;middle;leaf;burn;*");
    assert_contains(trace->warnings, "perf.data: damaged at byte");
    assert_contains(trace->warnings, "record.notes: damaged at byte");
    assert_int_equal(trace_count(trace, "lost"), 1);
}

/* The program holds perf up, and keeps to one CPU so that the ring which filled is written again.
 */
static void a_loss_covers_the_time_in_which_the_ring_was_full(void **state)
{
    SHELL("cpu=$(taskset -pc $$ | sed 's/.*: //; s/[-,].*//'); " ON_MONOTONIC
          "--sample-cpu -m 1 -- taskset -c $cpu sh -c "
          "'kill -STOP $PPID; \"$0\" spin 400; kill -CONT $PPID; \"$0\" spin 300' \"$1\"",
          WORKLOAD);
    assert_true(trace_slices(convert(LIST("perf.data"), NULL), "category = 'lost' and dur > 1e8") >
                0);
}

static void damage_never_crashes_the_readers(void **state)
{
    const char *capture = record(LIST("--", WORKLOAD, "spin", "5", "nap", "20"));
    const char *const *paths =
        LIST(scratch_printf("%s/perf.data", capture), scratch_printf("%s/record.notes", capture),
             scratch_path("perf.data"));
    unsigned seed = 1;

    SHELL(ON_MONOTONIC "--call-graph dwarf,256 -o - \"$1\" spin 5 >perf.data", WORKLOAD);
    for (int round = 0; round < 45; round++) {
        size_t size;
        char *bytes = scratch_read(paths[round % 3], &size);
        for (int i = 0; i < 12; i++)
            bytes[8 + (size_t)rand_r(&seed) % (size - 8)] = (char)rand_r(&seed);
        const char *path = scratch_write("damaged", bytes, size - (size_t)round % 5);
        struct process *process =
            run(&(struct command){.argv = LIST(QPROF, "convert", path, "-o", "trace")});
        assert_between(process->status, 0, 1);
        if (process->status)
            assert_contains(process->err, path);
    }
}

static void recordings_that_differ_add_up(void **state)
{
    SHELL("mkdir both; for name in a b; do " ON_MONOTONIC "-o both/$name \"$1\" spin 20; done",
          WORKLOAD);
    assert_int_equal(samples_in(convert(LIST("both"), NULL), "*"),
                     samples_in(convert(LIST("both/a"), NULL), "*") +
                         samples_in(convert(LIST("both/b"), NULL), "*"));
}

static void a_program_without_a_build_id_is_found_by_its_name(void **state)
{
    SHELL("mkdir built right debug other; cp \"$1\" built/game; cp \"$1\" right/game; cp \"$2\" "
          "other/game;"
          "objcopy --only-keep-debug \"$1\" debug/game.debug;" ON_MONOTONIC
          "-z -o packed built/game spin 30;" ON_MONOTONIC
          "-o plain built/game spin 30; rm -r built",
          WORKLOAD, TEST_PROGRAM("workload_frame_pointers"));
    for (const char *const *folder = LIST("right", "debug"); *folder; folder++) {
        struct trace *trace = convert(LIST("packed", "--symbols", *folder), NULL);
        assert_true(samples_in(trace, "*;leaf;*") > 0);
        assert_contains(trace->warnings, "was matched by its name alone");
    }
    assert_int_equal(samples_in(convert(LIST("plain", "--symbols", "other"), NULL), "*;leaf;*"), 0);
}

/* The attributes are changed afterwards, since sampling the kernel takes privileges. */
static const char *report_with_kernel_event(size_t index)
{
    size_t size;
    uint64_t attr_size, attrs_offset;
    struct perf_event_attr attr;
    char *bytes = scratch_read(scratch_path("perf.data"), &size);

    memcpy(&attr_size, bytes + 16, sizeof(attr_size));
    memcpy(&attrs_offset, bytes + 24, sizeof(attrs_offset));
    memcpy(&attr, bytes + attrs_offset + index * attr_size, PERF_ATTR_SIZE_VER0);
    attr.exclude_user = 1;
    attr.exclude_kernel = 0;
    memcpy(bytes + attrs_offset + index * attr_size, &attr, PERF_ATTR_SIZE_VER0);
    return SHELL("\"$1\" report \"$2\"", QPROF, scratch_write("changed", bytes, size))->out;
}

static void any_event_may_be_the_one_that_samples_kernel_time(void **state)
{
    static const char note[] = "kernel time is unsampled";

    SHELL(ON_MONOTONIC "-e task-clock:u -e page-faults:u --switch-events \"$1\" spin 20 nap 5",
          WORKLOAD);
    assert_lacks(report_with_kernel_event(0), note);
    assert_lacks(report_with_kernel_event(1), note);
    assert_contains(report_with_kernel_event(2), note);
}

static void script_text_without_times_names_the_fields_to_print(void **state)
{
    SHELL(ON_MONOTONIC "-g \"$1\" spin 20", WORKLOAD);
    for (const char *const *fields =
             LIST("comm,tid,event,ip,sym,dso", "comm,ip,sym -G", "comm,tid,event");
         *fields; fields++) {
        const char *script = "perf script -f -F $2 >script; ! \"$1\" report script";
        assert_contains(SHELL(script, QPROF, *fields)->err,
                        "script: `perf script` text without times; print it with");
    }
}

static void script_text_may_have_mangled_names(void **state)
{
    static const char text[] = "game 70  5.002000:    1000000 cpu-clock: \n"
                               "\t    1010 _ZN4town5Crowd5steerEi+0x1c (/opt/game)\n"
                               "\t    2020 ?tick@World@@QEAAXH@Z+0x4 (/opt/game.exe)\n"
                               "\t    3030 _ZN4core3fmt5write17h0123456789abcdefE (/opt/game)\n"
                               "\t    4040 _RNvCs1234_7mycrate3run+0x8 (/opt/game)\n"
                               "\t    5050 start@@GLIBC_2.34+0x8 (/opt/game)\n";
    struct trace *trace = convert(LIST(scratch_write("script", text, strlen(text))), NULL);

    assert_string_equal(trace_text(trace, "select stack from sample"),
                        ";start;mycrate::run;core::fmt::write;World::tick;town::Crowd::steer;");
}

static void script_text_may_have_awkward_names(void **state)
{
    static const char text[] =
        "\xef\xbb\xbf"
        "Render 2 [x] 70/71 [003]  5.000100:    1000000 cycles:P: \r\n"
        "\t    1010 std::function<void (int)>::operator()+0x1c (/opt/My Game (x86)/game)\r\n"
        "\t    2020 [unknown] (/usr/lib/libfoo.so)\r\n"
        "\r\n"
        "something the game printed\n";
    struct trace *trace = convert(LIST(scratch_write("script", text, strlen(text))), NULL);

    assert_string_equal(trace_text(trace, "select * from sample"),
                        "5000100000\t70\t71\tRender 2 [x]\t"
                        ";libfoo.so+0x2020;std::function<void (int)>::operator();");
    assert_contains(trace->warnings, "skipped 1 line");
}

static void script_text_may_show_other_records(void **state)
{
    static const char text[] = "perf-exec     0     0.000000: PERF_RECORD_COMM: perf-exec:70/70\n"
                               "game 70  5.000000: PERF_RECORD_COMM exec: game:70/70\n"
                               "game 70  5.001000: PERF_RECORD_SWITCH IN         \n"
                               "game 70  5.002000:    1000000 cpu-clock: \n"
                               "\t    1010 leaf+0x1c (/opt/game)\n"
                               "\tffffffffffffffff [unknown] ([unknown])\n"
                               "\n"
                               "game 70  5.003000: PERF_RECORD_SWITCH OUT preempt\n"
                               "game 70  5.004000: PERF_RECORD_SWITCH IN         \n"
                               "game 70  5.005000: PERF_RECORD_SWITCH OUT        \n"
                               "game 70  5.006000: PERF_RECORD_SWITCH IN         \n";
    struct trace *trace = convert(LIST(scratch_write("script", text, strlen(text))), NULL);

    assert_string_equal(trace_text(trace, "select stack from sample"), ";[cut];leaf;");
    assert_string_equal(trace_text(trace, "select state from thread_state join thread using (utid) "
                                          "where tid = 70 order by ts"),
                        "Running\nR+\nRunning\nS");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_RECORDING("DWARF, compressed", ON_MONOTONIC DWARF "-z \"$1\" spin 60 fork 40",
                       WORKLOAD),
        TEST_RECORDING("frame pointers, two events, a pipe",
                       ON_MONOTONIC "-e page-faults:u -g -o - \"$1\" spin 60 fork 40 >perf.data",
                       TEST_PROGRAM("workload_frame_pointers")),
        TEST(perf_reads_what_qprof_records),
        TEST(a_32_bit_stack_copy_is_unwound),
        TEST_WITH(a_stated_clock_lands_within_10_microseconds, "raw", "CLOCK_MONOTONIC_RAW"),
        TEST_WITH(a_stated_clock_lands_within_10_microseconds, "boot", "CLOCK_BOOTTIME"),
        TEST_WITH(a_stated_clock_lands_within_10_microseconds, "real", "CLOCK_REALTIME"),
        TEST(an_unstated_clock_is_marked_inferred),
        TEST(an_unstated_clock_is_placed_by_the_samples_inside_vulkan_calls),
        TEST(a_killed_or_cut_off_recording_keeps_its_samples),
        TEST(reading_goes_on_after_a_hole),
        TEST(a_loss_covers_the_time_in_which_the_ring_was_full),
        TEST(damage_never_crashes_the_readers),
        TEST(recordings_that_differ_add_up),
        TEST(a_program_without_a_build_id_is_found_by_its_name),
        TEST(any_event_may_be_the_one_that_samples_kernel_time),
        TEST(script_text_without_times_names_the_fields_to_print),
        TEST(script_text_may_have_mangled_names),
        TEST(script_text_may_have_awkward_names),
        TEST(script_text_may_show_other_records),
    };

    return RUN_TESTS(tests, NULL);
}
