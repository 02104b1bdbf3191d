/* How slices are laid out for a viewer with one stack per track. */
#include "support/unit.h"

#include "export/trace/lanes.h"

/* The slices are a, b, c and so on. "<a0" begins a in lane 0, and "a0>" ends it. */
static const char *lay_out(enum track_kind kind, const int64_t spans[][2], size_t count)
{
    struct timeline timeline;
    const char *text = "";

    timeline_init(&timeline);
    track_id track = timeline_track(&timeline, timeline_process(&timeline, 1), 0, kind, "track");
    for (size_t i = 0; i < count; i++)
        timeline_add_slice(&timeline, (struct slice){spans[i][0], spans[i][1], .track = track});

    lane_events events = lanes_lay_out(&timeline);
    vec_foreach (event, &events)
        text = scratch_printf(event->end ? "%s%c%u> " : "%s<%c%u ", text,
                              'a' + (event->slice - 1) % 26, event->lane);
    vec_finish(&events);
    timeline_finish(&timeline);
    return text;
}

#define LAY_OUT(kind, ...)                                                                         \
    lay_out(kind, (const int64_t[][2]){__VA_ARGS__},                                               \
            sizeof((int64_t[][2]){__VA_ARGS__}) / sizeof(int64_t[2]))

static void slices_that_nest_share_a_lane(void **state)
{
    assert_string_equal(LAY_OUT(TRACK_NESTED, {2, 3}, {1, 9}, {4, 5}), "<b0 <a0 a0> <c0 c0> b0> ");
}

static void a_partial_overlap_takes_another_lane_only_while_it_lasts(void **state)
{
    assert_string_equal(LAY_OUT(TRACK_NESTED, {1, 5}, {3, 8}, {6, 9}), "<a0 <b1 a0> <c0 b1> c0> ");
}

static void on_a_flat_track_nothing_nests(void **state)
{
    assert_string_equal(LAY_OUT(TRACK_FLAT, {1, 9}, {2, 3}), "<a0 <b1 b1> a0> ");
}

static void at_one_time_ends_come_first_and_parents_enclose(void **state)
{
    assert_string_equal(LAY_OUT(TRACK_NESTED, {1, 3}, {3, 5}, {1, 5}, {1, 5}),
                        "<c0 <d0 <a0 a0> <b0 b0> d0> c0> ");
}

static void an_instant_has_no_end_and_takes_no_lane(void **state)
{
    assert_string_equal(LAY_OUT(TRACK_FLAT, {1, 9}, {4, 4}), "<a0 <b0 a0> ");
}

static void no_slices_give_no_events(void **state)
{
    assert_string_equal(lay_out(TRACK_FLAT, NULL, 0), "");
}

static void a_stack_too_deep_for_perfetto_goes_on_in_the_next_lane(void **state)
{
    int64_t spans[300][2];
    int first_lane = 0;

    for (int i = 0; i < 300; i++) {
        spans[i][0] = 1 + i;
        spans[i][1] = 1000 - i;
    }
    for (const char *at = lay_out(TRACK_NESTED, spans, 300); (at = strstr(at, "0> ")); at++)
        first_lane++;
    assert_int_equal(first_lane, 250);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(slices_that_nest_share_a_lane),
        TEST(a_partial_overlap_takes_another_lane_only_while_it_lasts),
        TEST(on_a_flat_track_nothing_nests),
        TEST(at_one_time_ends_come_first_and_parents_enclose),
        TEST(an_instant_has_no_end_and_takes_no_lane),
        TEST(no_slices_give_no_events),
        TEST(a_stack_too_deep_for_perfetto_goes_on_in_the_next_lane),
    };

    return RUN_TESTS(tests, NULL);
}
