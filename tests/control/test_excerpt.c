/* What overlaps the part of a capture that is read is as in the whole, however far it reaches. */
#include "control.h"
#include "part.h"

#define MS INT64_C(1000000)

static const char *describe(const struct timeline *part, struct span span)
{
    char *text = part_describe(part, span);
    const char *copy = scratch_printf("%s", text);

    free(text);
    return copy;
}

static void calls_tasks_and_sleeps_that_reach_outside_stay_whole(void **state)
{
    const char *capture = scratch_path("capture");

    run_ok(&(struct command){
        .argv = LIST(QPROF, "record", "--no-verdict", "-o", capture, "--",
                     TEST_PROGRAM("overlapping"), *state),
        .env = LIST(WITH_QPROF),
        .display = true,
        .foreign = true,
    });

    struct timeline *whole = part_create(capture, NULL, 0);
    int64_t first_ns = part_first_frame_ns(whole);
    const char *early = describe(whole, (struct span){first_ns, first_ns + 1000 * MS});
    assert_contains(early, "itt level");
    assert_contains(early, "vulkan vkWaitForFences");
    assert_contains(early, " sleep ");

    for (int64_t at_ns = first_ns; at_ns < first_ns + 1000 * MS; at_ns += 170 * MS) {
        const struct span spans[] = {{at_ns, at_ns + 80 * MS},
                                     {at_ns + 400 * MS, at_ns + 480 * MS}};
        struct timeline *part = part_create(capture, spans, 2);

        assert_true(part_slice_count(part) < part_slice_count(whole));
        for (size_t i = 0; i < 2; i++) {
            /* Not up to the end, since an event can miss its chunk and go into the next. */
            struct span span = {spans[i].begin_ns, spans[i].end_ns - 50 * MS};
            assert_string_equal(describe(part, span), describe(whole, span));
        }
        part_destroy(part);
    }
    part_destroy(whole);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(calls_tasks_and_sleeps_that_reach_outside_stay_whole, "to the end", "true"),
        TEST_WITH(calls_tasks_and_sleeps_that_reach_outside_stay_whole, "until a stop",
                  "\"$QPROF_BIN\" stop \"$QPROF_DIR\""),
    };

    return RUN_TESTS(tests, NULL);
}
