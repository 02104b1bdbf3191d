/* Code without names in libraries: an engine that is one, its scripts, and those that it calls. */
#include "game.h"

#define ENGINE(offset) ";Player.so+0x" #offset "@Player.so"
#define SCRIPT(offset) ";Scripts.so+0x" #offset "@Scripts.so"
#define LOOP "game+0x10;PlayerMain@Player.so" ENGINE(100)
#define INVOKE LOOP ";runtime_invoke@Scripts.so"
#define NAP ";nanosleep@libc.so.6"

static struct story *story;

static const struct process_report *play(void (*stutter)(void))
{
    story = story_create(SAW_SWITCHES, "game");
    for (int frame = 0; frame < GAME_FRAMES; frame++) {
        act_run(story->main, 5, LOOP ENGINE(200));
        act_run(story->main, 3, INVOKE SCRIPT(10));
        if (stutter && frame == SLOW_FRAME)
            stutter();
        act_sleep(story->main, 16 - (frame == SLOW_FRAME && stutter ? 15 : 8), LOOP ENGINE(900) NAP,
                  SLEEP_TIMER, "");
        act_present(story->main, 0, act_submit(story->main, story->queue, 2, NULL, 0));
    }
    return story_tell(story);
}

static const struct hitch *hitch_of(void (*stutter)(void))
{
    const struct process_report *process = play(stutter);

    assert_int_equal(process->hitches.count, 1);
    return process->hitches.items;
}

static void work_in_engine(void)
{
    act_run(story->main, 400, LOOP ENGINE(300));
}

static void an_engines_entry_point_is_no_culprit(void **state)
{
    const struct hitch *hitch = hitch_of(work_in_engine);

    assert_string_equal(hitch->culprit, "Player.so+0x300");
    assert_string_equal(hitch->unnamed.under, "PlayerMain");
}

static void ordinary_frames_are_split_by_the_engines_functions(void **state)
{
    const struct process_report *process = play(NULL);
    const char *const names[] = {"Player.so+0x900", "Player.so+0x200", "runtime_invoke"};

    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        assert_string_equal(
            report_text(story->analysis->report, process->usual_path.items.items[i].name),
            names[i]);
}

static void sleep_in_engine(void)
{
    act_sleep(story->main, 50, LOOP ENGINE(400) NAP, SLEEP_TIMER, "");
    act_run(story->main, 0.1, LOOP ENGINE(400));
}

static void another_sleep_in_the_engine_is_not_its_limiter(void **state)
{
    const struct hitch *hitch = hitch_of(sleep_in_engine);

    assert_int_equal(hitch->cause, CAUSE_BLOCKED);
    assert_string_equal(hitch->culprit, "Player.so+0x400");
}

static void work_in_script(void)
{
    act_run(story->main, 50, INVOKE SCRIPT(20));
}

static void a_way_into_the_scripts_is_no_culprit(void **state)
{
    const struct hitch *hitch = hitch_of(work_in_script);

    assert_string_equal(hitch->culprit, "Scripts.so+0x20");
    assert_string_equal(hitch->unnamed.under, "runtime_invoke");
}

static void inflate(void)
{
    act_run(story->main, 50, LOOP ENGINE(500) ";inflate@libz.so.1;libz.so.1+0x40@libz.so.1");
}

static void a_call_that_is_made_for_the_work_lends_it_a_name(void **state)
{
    assert_string_equal(hitch_of(inflate)->culprit, "inflate");
}

static void work_in_driver(void)
{
    act_run(story->main, 50, LOOP ENGINE(600) ";libvulkan_radeon.so+0x99@libvulkan_radeon.so");
}

static void a_drivers_time_goes_to_the_place_that_called_it(void **state)
{
    const struct hitch *hitch = hitch_of(work_in_driver);

    assert_string_equal(hitch->culprit, "Player.so+0x600");
    assert_int_equal(hitch->owner, OWNER_DRIVER);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(an_engines_entry_point_is_no_culprit),
        TEST(ordinary_frames_are_split_by_the_engines_functions),
        TEST(another_sleep_in_the_engine_is_not_its_limiter),
        TEST(a_way_into_the_scripts_is_no_culprit),
        TEST(a_call_that_is_made_for_the_work_lends_it_a_name),
        TEST(a_drivers_time_goes_to_the_place_that_called_it),
    };

    return RUN_TESTS(tests, NULL);
}
