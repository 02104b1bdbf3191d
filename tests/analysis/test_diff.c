/* diff of two parts of a real capture, and of two captures that are read side by side. */
#include "readers.h"
#include "support/test.h"

#include <sys/stat.h>

#define DIFF(...) (&(struct command){.argv = LIST(QPROF, "diff", __VA_ARGS__)})
#define RANGES "[(j[s]['first_frame'], j[s]['last_frame'], j[s]['frames']) for s in 'ab']"
/* Whether that stands out from the noise depends on the machine's load. */
#define CULL "any(c['a_ms'] == 0 and c['name'] in ('cull', 'burn') for c in j['costs'])"

static const char *capture;

static int record(void **state)
{
    capture = scratch_path("capture");
    run_ok(&(struct command){
        .argv =
            LIST(QPROF, "record", "--no-verdict", "-o", capture, "--", TEST_PROGRAM("two_paces")),
        .display = true,
    });
    return 0;
}

static void two_ranges_of_frames_are_compared(void **state)
{
    const char *json = run_ok(DIFF(capture, "--frames=5-55", "--against=65-", "--json"))->out;
    const char *text = run_ok(DIFF(capture, "--frames=5-55", "--against=65-"))->out;

    assert_valid_json(json, "diff");
    assert_string_equal(json_eval(json, RANGES), "[(5, 55, 51), (65, 119, 55)]");
    assert_string_equal(json_eval(json, CULL), "True");
    assert_contains(text, "capture (frames 5-55): 51 frames");
    assert_contains(text, "capture (frames 65-): 55 frames");
}

static void both_ranges_of_a_large_capture_are_read(void **state)
{
    struct stat samples;

    assert_int_equal(stat(scratch_printf("%s/perf.data", capture), &samples), 0);
    const char *limit = scratch_printf("--read-limit=%lld", (long long)samples.st_size / 2);
    const char *json =
        run_ok(DIFF(capture, "--frames=5-30", "--against=100-", limit, "--json"))->out;
    assert_string_equal(json_eval(json, CULL), "True");
}

static void two_ranges_of_time_are_compared(void **state)
{
    const char *json = run_ok(DIFF(capture, "--time=0-", "--against=0-", "--json"))->out;

    assert_string_equal(json_eval(json, RANGES ", j['result'], j['change']"),
                        "[(0, 119, 120), (0, 119, 120)] same None");
    assert_contains(run(DIFF(capture, "--time=0-", "--against=0-0.0001"))->err,
                    "(time 0-0.0001): no frames to compare");
}

static void two_captures_give_what_two_parts_of_one_do(void **state)
{
    assert_string_equal(
        run_ok(DIFF(capture, capture, "--frames=5-55", "--against=65-", "--json"))->out,
        run_ok(DIFF(capture, "--frames=5-55", "--against=65-", "--json"))->out);
}

/* The survey of the one must not silence the other. */
static void each_of_two_captures_says_what_is_wrong_with_it(void **state)
{
    struct process *diff = run(DIFF(capture, "missing", "--read-limit=1K"));

    assert_int_equal(diff->status, 1);
    assert_contains(diff->err, "qprof: missing: ");
    diff = run(DIFF(capture, capture, "--read-limit=1K", "--frames=500-"));
    assert_int_equal(count_occurrences(diff->err, "--frames: the capture has none of those"), 2);
}

static void a_bad_range_is_named(void **state)
{
    static const struct {
        const char *first, *second;
        int status;
        const char *error;
    } cases[] = {
        {"--frames=5-55", "--json", 2, "name two captures, or one and two parts"},
        {"--against=5-55", "--json", 2, "--against needs --frames or --time"},
        {"--frames=55-5", "--against=65-", 2, "--frames 55-5 ends before it begins"},
        {"--frames=5-55", "--against=99-65", 2, "--against 99-65 ends before it begins"},
        {"--frames=5-55", "--against=1.5-2", 2, "--against takes a range such as 800-900"},
        {"--frames=5-55", "--against=", 2, "--against takes a range"},
        {"--time=0-1", "--against=1-1", 2, "--against 1-1 is empty"},
        {"--frames=5-55", "--against=500-", 1,
         "--against: the capture has none of those; its last is 119"},
        {"--time=0-", "--against=9000-", 1, "--against: the capture is only "},
    };

    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        struct process *diff = run(DIFF(capture, cases[i].first, cases[i].second));

        assert_contains(diff->err, cases[i].error);
        assert_int_equal(diff->status, cases[i].status);
        assert_string_equal(diff->out, "");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(two_ranges_of_frames_are_compared),
        TEST(both_ranges_of_a_large_capture_are_read),
        TEST(two_ranges_of_time_are_compared),
        TEST(two_captures_give_what_two_parts_of_one_do),
        TEST(each_of_two_captures_says_what_is_wrong_with_it),
        TEST(a_bad_range_is_named),
    };

    return RUN_TESTS(tests, record);
}
