/* Telling a change from noise, and finding where the time went. */
#include "analysis/comparison.h"
#include "game.h"

static const struct game usual = {SAW_SWITCHES, .frames = 300, .cpu_ms = 4, .gpu_ms = 8};

static void finish(void *comparison)
{
    comparison_finish(comparison);
}

static const struct comparison *compare(struct game a, struct game b)
{
    struct story *stories[] = {game_play(a), game_play(b)};
    struct comparison *comparison = scratch_alloc(sizeof(*comparison));

    story_tell(stories[0]);
    story_tell(stories[1]);
    comparison_init(comparison, &stories[0]->report, &stories[1]->report);
    scratch_defer(finish, comparison);
    return comparison;
}

static const char *name_of(const struct comparison *comparison, const struct cost_change *cost)
{
    return report_text(comparison->sides[cost->side].report, cost->item.name);
}

static void lose_cpu_at_times(struct game *game)
{
    if (rand_r(&game->seed) % 50 == 0)
        act_preempted(game->main, rand_r(&game->seed) % 60 + 1);
}

static void two_noisy_runs_of_one_program_are_the_same(void **state)
{
    struct game a = usual;

    a.noise_ms = 8;
    a.stutter = lose_cpu_at_times;
    a.every = 1;
    for (a.seed = 0; a.seed < 20; a.seed++) {
        struct game b = a;
        b.seed += 100;
        assert_string_equal(trend_name(compare(a, b)->trend), "same");
    }
}

static void cull(struct game *game)
{
    act_run(game->main, 8, "main;update;cull");
}

/* The path moves from the GPU to the CPU, and only the new work is to blame for that. */
static void new_work_in_every_frame_is_named(void **state)
{
    struct game slower = usual;

    slower.stutter = cull;
    slower.every = 1;
    const struct comparison *comparison = compare(usual, slower);
    assert_int_equal(comparison->trend, TREND_SLOWER);
    assert_between(comparison->regression_percent, 50, 52);
    assert_int_equal(comparison->costs.count, 1);
    assert_string_equal(name_of(comparison, comparison->costs.items), "cull");
    assert_between(comparison->costs.items->ms[1] - comparison->costs.items->ms[0], 7.9, 8.1);

    comparison = compare(slower, usual);
    assert_int_equal(comparison->trend, TREND_FASTER);
    assert_true(comparison->regression_percent == 0);
}

static void a_slower_label_is_named(void **state)
{
    struct game slower = usual;

    slower.gpu_ms = 9;
    const struct comparison *comparison = compare(usual, slower);
    assert_between(comparison->regression_percent, 12.4, 12.6);
    assert_int_equal(comparison->costs.items->cause, CAUSE_GPU);
    assert_string_equal(name_of(comparison, comparison->costs.items), "scene");
}

static void compile(struct game *game)
{
    act_call(game->main, 130, "vkCreateGraphicsPipelines", ROLE_COMPILE, "water");
}

static void a_new_hitch_is_a_change_though_the_median_is_not(void **state)
{
    struct game slower = usual;

    slower.stutter = compile;
    const struct comparison *comparison = compare(usual, slower);
    assert_int_equal(comparison->trend, TREND_SLOWER);
    assert_int_equal(comparison->metrics[1].trend, TREND_SAME);
    assert_string_equal(comparison->hitches.items->culprit, "water");
    assert_between(comparison->regression_percent, 4.5, 5.5);
    assert_int_equal(compare(slower, slower)->trend, TREND_SAME);
}

static void a_few_frames_prove_nothing(void **state)
{
    struct game a = usual, b = usual;

    a.frames = b.frames = 10;
    b.gpu_ms = 9;
    assert_int_equal(compare(a, b)->trend, TREND_SAME);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(two_noisy_runs_of_one_program_are_the_same),
        TEST(new_work_in_every_frame_is_named),
        TEST(a_slower_label_is_named),
        TEST(a_new_hitch_is_a_change_though_the_median_is_not),
        TEST(a_few_frames_prove_nothing),
    };

    return RUN_TESTS(tests, NULL);
}
