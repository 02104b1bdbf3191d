/* The `sample` slices of random stacks, enough of them to be written by several threads. */
#include "support/test.h"

#include <stdio.h>

#include "support/dice.h"

#define SAMPLES 40000
#define FUNCTIONS 500
#define LANE_DEPTH 250
#define MAX_DEPTH (2 * LANE_DEPTH + 50)
#define PERIOD_NS 1000000

/* Sums over all runs. */
static struct {
    int64_t count, depths, checksum;
} expected;

static const char *input;

struct call {
    int64_t function, first_sample;
};

static void end_call(const struct call *call, int64_t depth, int64_t end_sample)
{
    expected.count++;
    expected.depths += depth % LANE_DEPTH;
    expected.checksum += call->function * call->first_sample * (end_sample - call->first_sample);
}

/* As `perf script` prints it. */
static void write_sample(FILE *out, int64_t number, const struct call *calls, int64_t depth)
{
    fprintf(out, "game 1/1 [000] %.6f: %d cpu-clock:\n", (double)number * PERIOD_NS / 1e9,
            PERIOD_NS);
    while (depth--)
        fprintf(out, "\t%x f%d (/game)\n", (int)calls[depth].function, (int)calls[depth].function);
    fputc('\n', out);
}

/* Mostly the innermost calls change, and now and then so many that they span three lanes. */
static int write_samples(void **state)
{
    static struct call calls[MAX_DEPTH];
    FILE *out = fopen(input = scratch_path("perf.txt"), "we");
    uint64_t dice = 1;
    int64_t depth = 0;

    for (int64_t number = 1; number <= SAMPLES; number++) {
        int64_t most = number % 1000 < 3 ? MAX_DEPTH : 8;
        int64_t kept = dice_roll(&dice, 0, depth) % most;
        int64_t wanted = dice_roll(&dice, kept + 1, most);

        for (; depth > kept; depth--)
            end_call(&calls[depth - 1], depth - 1, number);
        /* Never the function that ran there last, whose run would go on. */
        for (; depth < wanted; depth++)
            calls[depth] = (struct call){
                (calls[depth].function + dice_roll(&dice, 0, 8)) % FUNCTIONS + 1, number};
        write_sample(out, number, calls, depth);
    }
    for (; depth; depth--)
        end_call(&calls[depth - 1], depth - 1, SAMPLES + 1);
    return fclose(out);
}

static void each_run_has_its_name_time_and_depth(void **state)
{
    struct trace *trace = trace_convert(input);

    trace_text(trace, "create view runs as select * from slice where category = 'sample'");
    assert_int_equal(trace_count(trace, "sample"), expected.count);
    assert_int_equal(trace_int(trace, "select count(distinct track_id) from runs"), 3);
    assert_int_equal(trace_int(trace, "select sum(depth) from runs"), expected.depths);
    assert_int_equal(
        trace_int(
            trace,
            "select count(*) from runs where dur != extract_arg(arg_set_id, 'debug.samples') * %d",
            PERIOD_NS),
        0);
    assert_int_equal(trace_int(trace,
                               "select sum(substr(name, 2) * (ts / %d + 1) * (dur / %d)) "
                               "from runs",
                               PERIOD_NS, PERIOD_NS),
                     expected.checksum);
}

/* A full pipe holds some of the threads up, and not the others. */
static void a_slow_reader_gets_the_same_bytes(void **state)
{
    const char *script = "\"$0\" convert \"$1\" -o \"$2\"\n"
                         "\"$0\" convert \"$1\" -o - | (sleep 1; cmp - \"$2\")";

    run_ok(&(struct command){
        .argv = LIST("bash", "-ec", script, QPROF, input, scratch_path("trace.pftrace"))});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(each_run_has_its_name_time_and_depth),
        TEST(a_slow_reader_gets_the_same_bytes),
    };

    return RUN_TESTS(tests, write_samples);
}
