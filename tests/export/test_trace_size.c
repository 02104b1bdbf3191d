/* The warning for a trace that the Perfetto UI may not load. */
#include "support/test.h"

#include <stdio.h>

#define DEPTH 1000

/* The root changes with each sample, so each has DEPTH `sample` slices of its own. */
static const char *convert_samples(int count, const char *option)
{
    const char *input = scratch_path("perf.txt");
    FILE *out = fopen(input, "we");

    for (int number = 1; number <= count; number++) {
        fprintf(out, "game 1/1 [000] %.6f: 1000000 cpu-clock:\n", number / 1e3);
        for (int depth = 1; depth < DEPTH; depth++)
            fputs("\t1 f (/g)\n", out);
        fprintf(out, "\t%d root%d (/g)\n\n", 2 + number % 2, number % 2);
    }
    assert_int_equal(fclose(out), 0);
    return run_ok(
               &(struct command){.argv = LIST(QPROF, "convert", input, "-o", "/dev/null", option)})
        ->err;
}

static void sample_slices_count_towards_it(void **state)
{
    const char *warning = convert_samples(6000, NULL);

    assert_contains(warning, "the trace has 6,006,0");
    assert_contains(warning, "too many for the Perfetto UI; --around-hitches");
}

static void after_a_part_it_asks_for_a_shorter_one(void **state)
{
    assert_contains(convert_samples(6000, "--time=0-1h"), "Perfetto UI; a short --frames");
}

static void a_smaller_trace_gets_none(void **state)
{
    assert_lacks(convert_samples(100, NULL), "Perfetto UI");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(sample_slices_count_towards_it),
        TEST(after_a_part_it_asks_for_a_shorter_one),
        TEST(a_smaller_trace_gets_none),
    };

    return RUN_TESTS(tests, NULL);
}
