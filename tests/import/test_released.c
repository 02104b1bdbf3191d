/* Captures in each format that has been released must keep giving the same trace. */
#include "support/test.h"

/* qprof-demo --frames 3 on the fake GPU's odd clock, with render passes timed. */
static void a_capture_of_version_1_still_opens(void **state)
{
    struct trace *trace = trace_convert(SOURCE_DIR "/tests/data/sideband-1.qprof");

    assert_string_equal(trace->warnings, "");
    assert_string_equal(
        trace_text(trace, "select category, count(*), sum(dur) from slice where category in "
                          "('frame', 'gpu', 'gpu.label', 'gpu.pass', 'vulkan') group by 1"),
        "frame\t3\t17180558\n"
        "gpu\t3\t11950099\n"
        "gpu.label\t3\t11769535\n"
        "gpu.pass\t3\t11550276\n"
        "vulkan\t27\t16158213");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {TEST(a_capture_of_version_1_still_opens)};

    return RUN_TESTS(tests, NULL);
}
