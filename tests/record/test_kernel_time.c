/* What an ordinary user learns of a thread that runs in the kernel. */
#include "sampling.h"

#include <stdlib.h>

#define READINGS                                                                                   \
    "from counter c join thread_counter_track t on t.id = track_id join thread using (utid) where"

static void assert_burst(const char *input, const char *output)
{
    struct trace *trace = convert(LIST(input), NULL);
    char *rest;
    double bytes = strtod(output, &rest);
    long long begin_ns = strtoll(rest, &rest, 10);
    long long end_ns = strtoll(rest, NULL, 10);
    const char *growth = "select max(value) - min(value) " READINGS " is_main_thread and t.name =";

    /* The first reading comes a moment into the burst. */
    assert_between(trace_real(trace, "%s 'bytes read'", growth), bytes / 2, bytes + 100000);
    assert_between(trace_real(trace, "%s 'page faults'", growth), bytes / 4096 / 2,
                   bytes / 4096 + 1000);
    assert_between(trace_real(trace, "%s 'bytes written'", growth), 0, 100);
    assert_true(trace_int(trace,
                          "select count(*) " READINGS
                          " t.name = 'page faults' and ts between %lld and %lld",
                          begin_ns, end_ns) >= 5);
    assert_int_equal(trace_int(trace, "select count(*) " READINGS " thread.name = 'frozen'"), 0);
}

static void faults_and_bytes_are_counted_and_packed(void **state)
{
    struct command command = record_command(
        scratch_path("capture"), LIST(WORKLOAD, "crowd", "20", "kernel", "300", "nap", "100"));
    const char *output = run_ok(&command)->out;

    assert_burst("capture", output);
    run_ok(&(struct command){.argv = LIST(QPROF, "pack", "capture", "-o", "packed.tar.gz")});
    assert_burst("packed.tar.gz", output);
}

static void the_flight_recorder_keeps_them(void **state)
{
    struct command command =
        record_command(scratch_path("capture"),
                       LIST("--paused", "sh", "-c",
                            "\"$0\" kernel 200 nap 100; \"$1\" save capture >&2", WORKLOAD, QPROF));

    assert_burst("capture", run_ok(&command)->out);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(faults_and_bytes_are_counted_and_packed),
        TEST(the_flight_recorder_keeps_them),
    };

    return RUN_TESTS(tests, NULL);
}
