/* The timeline's counters. */
#include "support/unit.h"
#include "timeline/timeline.h"

static void a_level_holds_and_a_total_grows_between_readings(void **state)
{
    struct counter counter = {.kind = COUNTER_LEVEL};

    assert_true(counter_at(&counter, 5) == 0 && counter_growth(NULL, 0, 5) == 0);
    counter_add(&counter, 300, 50);
    counter_add(&counter, 100, 10);
    counter_add(&counter, 200, 10);
    counter_sort(&counter);
    assert_int_equal(counter_at(&counter, 0), 10);
    assert_int_equal(counter_at(&counter, 299), 10);
    assert_int_equal(counter_at(&counter, 300), 50);

    counter.kind = COUNTER_TOTAL;
    assert_int_equal(counter_growth(&counter, 0, 200), 0);
    assert_int_equal(counter_growth(&counter, 150, 225), 10);
    assert_int_equal(counter_growth(&counter, 0, 1000), 40);
    vec_finish(&counter.values);
}

static void a_counter_is_found_by_its_owner_and_name(void **state)
{
    struct timeline timeline;

    timeline_init(&timeline);
    thread_id thread = timeline_thread(&timeline, 7, 8);
    process_id process = timeline_process(&timeline, 7);
    counter_add(timeline_owned_counter(&timeline, 0, thread, "n", "", COUNTER_LEVEL), 1, 1);
    counter_add(timeline_owned_counter(&timeline, process, 0, "n", "", COUNTER_LEVEL), 1, 2);
    counter_add(timeline_owned_counter(&timeline, 0, 0, "n", "", COUNTER_LEVEL), 1, 3);
    counter_add(timeline_owned_counter(&timeline, 0, thread, "n", "", COUNTER_LEVEL), 2, 4);

    assert_int_equal(counter_growth(timeline_find_counter(&timeline, 0, thread, "n"), 1, 2), 3);
    assert_int_equal(counter_at(timeline_find_counter(&timeline, process, 0, "n"), 2), 2);
    assert_int_equal(counter_at(timeline_find_counter(&timeline, 0, 0, "n"), 2), 3);
    assert_null(timeline_find_counter(&timeline, process, 0, "other"));
    timeline_finish(&timeline);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_level_holds_and_a_total_grows_between_readings),
        TEST(a_counter_is_found_by_its_owner_and_name),
    };

    return RUN_TESTS(tests, NULL);
}
