/* What a step of the critical path is named after. */
#include <math.h>

#include "analysis/critical_path/segments.h"
#include "game.h"
#include "util/time.h"

/* Of the slow frame's longest segment. */
static const char *longest_segment(enum recorded recorded, void (*stutter)(struct game *game))
{
    struct story *story =
        game_play((struct game){recorded, .cpu_ms = 1, .gpu_ms = 0.5, .stutter = stutter});
    story_tell(story);

    struct found_frame frame = report_find_frame(story->analysis->report, SLOW_FRAME);
    struct segment longest = {0};

    vec_foreach (segment, &frame.hitch->path) {
        if (segment->end_ns - segment->begin_ns > longest.end_ns - longest.begin_ns)
            longest = *segment;
    }
    assert_between(longest.end_ns - longest.begin_ns, 39e6, 46e6);
    return scratch_printf("%s: %s", cause_name(longest.cause), longest.activity);
}

static void work(struct game *game)
{
    act_run(game->main, 41, "main;update;bake");
}

static void unexplained_time_is_not_named_after_a_call_beside_it(void **state)
{
    assert_string_equal(longest_segment(SAW_NOTHING, work), "unknown: not recorded");
    assert_string_equal(longest_segment(SAW_SWITCHES, work), "cpu: bake");
}

/* Each piece of the work is shorter than the one long call. */
static void work_between_calls(struct game *game)
{
    act_call(game->main, 1, "vkCreateShaderModule", ROLE_COMPILE, NULL);
    for (int i = 0; i < 150; i++) {
        act_run(game->main, 0.25, "main;update;bake");
        act_call(game->main, 0.02, "vkGetFenceStatus", ROLE_NONE, NULL);
    }
}

static void work_in_pieces_outweighs_a_longer_call(void **state)
{
    assert_string_equal(longest_segment(SAW_SWITCHES, work_between_calls), "cpu: bake");
}

static void work_between_polls(struct game *game)
{
    struct timeline *timeline = &game->story->timeline;
    struct slice polls = {
        game->main->now_ns, .track = timeline_thread_track(timeline, game->main->thread),
        .name = strtab_add(&timeline->strings, "vkWaitForFences"), .role = ROLE_POLL};

    work(game);
    polls.end_ns = game->main->now_ns;
    timeline_add_slice(timeline, polls);
    timeline_add_arg(timeline, "inside_ns", ARG_UINT, NS_PER_MS);
}

static void work_between_polls_is_not_the_polls(void **state)
{
    assert_string_equal(longest_segment(SAW_SWITCHES, work_between_polls), "cpu: bake");
    assert_string_equal(longest_segment(SAW_NOTHING, work_between_polls), "unknown: not recorded");
}

static void work_in_many_functions(struct game *game)
{
    for (int i = 0; i < 10; i++)
        act_run(game->main, 4, scratch_printf("main;update;bake;stage%d", i));
}

static void spread_work_is_named_after_its_caller(void **state)
{
    assert_string_equal(longest_segment(SAW_SWITCHES, work_in_many_functions), "cpu: bake");
}

static void work_unsampled(struct game *game)
{
    act_run(game->main, 41, "");
}

static void one_sample_does_not_speak_for_a_long_step(void **state)
{
    assert_string_equal(longest_segment(SAW_SWITCHES, work_unsampled), "cpu: running");
}

static void allocate(struct game *game)
{
    act_call(game->main, 41, "vkAllocateMemory", ROLE_NONE, NULL);
}

static void a_call_that_takes_the_time_is_named(void **state)
{
    assert_string_equal(longest_segment(SAW_NOTHING, allocate), "cpu: vkAllocateMemory");
    assert_string_equal(longest_segment(SAW_SWITCHES, allocate), "blocked: vkAllocateMemory");
}

/* The slow frame's segments of 3 ms or more. */
static const char *long_segments(void (*stutter)(struct game *game))
{
    struct story *story =
        game_play((struct game){SAW_SWITCHES, .cpu_ms = 0.2, .gpu_ms = 0.1, .stutter = stutter});
    const char *text = "";

    story_tell(story);
    vec_foreach (segment, &report_find_frame(story->analysis->report, SLOW_FRAME).hitch->path) {
        double ms = (double)(segment->end_ns - segment->begin_ns) / NS_PER_MS;
        if (ms >= 3)
            text = scratch_printf("%s%s %.0f; ", text, segment->activity, 2 * round(ms / 2));
    }
    return text;
}

static void work_in_turn(struct game *game)
{
    act_run(game->main, 8, "main;update;think");
    for (int i = 0; i < 12; i++)
        act_run(game->main, 2, scratch_printf("main;update;bake;stage%d", i));
    act_run(game->main, 10, "main;update;cull");
}

static void a_run_is_split_where_its_function_changes(void **state)
{
    assert_string_equal(long_segments(work_in_turn), "think 8; bake 24; cull 10; ");
}

static void work_mixed(struct game *game)
{
    for (int i = 0; i < 40; i++) {
        act_run(game->main, 3, "main;update;bake");
        act_run(game->main, 2, "main;update;cull");
    }
}

static void a_function_among_others_is_given_with_its_share(void **state)
{
    assert_string_equal(long_segments(work_mixed), "bake (60% of it) 200; ");
}

static void hand_to_and_fro(struct game *game)
{
    for (int i = 0; i < 250; i++) {
        act_run(game->main, 0.02, "main;update;filter");
        act_await(game->worker, game->main, game->main->now_ns);
        act_run(game->worker, 0.06, "start;work;slice");
        act_await(game->main, game->worker, game->worker->now_ns);
    }
}

static void many_brief_turns_are_one_step(void **state)
{
    const char *segment = longest_segment(SAW_WAKERS, hand_to_and_fro);

    assert_contains(segment, " hand-overs, mostly slice");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(unexplained_time_is_not_named_after_a_call_beside_it),
        TEST(work_in_pieces_outweighs_a_longer_call),
        TEST(work_between_polls_is_not_the_polls),
        TEST(spread_work_is_named_after_its_caller),
        TEST(one_sample_does_not_speak_for_a_long_step),
        TEST(a_run_is_split_where_its_function_changes),
        TEST(a_function_among_others_is_given_with_its_share),
        TEST(many_brief_turns_are_one_step),
        TEST(a_call_that_takes_the_time_is_named),
    };

    return RUN_TESTS(tests, NULL);
}
