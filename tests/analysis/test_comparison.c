/* Telling a change from noise, and finding where the time went. */
#include "analysis/diff/compare.h"
#include "common/machine.h"
#include "export/report/diff_text.h"
#include "game.h"

static const struct game usual = {SAW_SWITCHES, .frames = 300, .cpu_ms = 4, .gpu_ms = 8};

static void finish(void *comparison)
{
    comparison_finish(comparison);
}

static const struct comparison *compare_stories(struct story *a, struct story *b)
{
    struct story *stories[] = {a, b};
    struct comparison *comparison = scratch_alloc(sizeof(*comparison));

    story_tell(stories[0]);
    story_tell(stories[1]);
    comparison_init(comparison, stories[0]->analysis, stories[1]->analysis);
    scratch_defer(finish, comparison);
    return comparison;
}

static const struct comparison *compare(struct game a, struct game b)
{
    return compare_stories(game_play(a), game_play(b));
}

static const char *name_of(const struct comparison *comparison, const struct cost_change *cost)
{
    return report_text(comparison->sides[cost->side].report, cost->item.name);
}

static void assert_blames(const struct comparison *comparison, int side, enum cause cause,
                          const char *culprit)
{
    assert_int_equal(comparison->culprit.kind, CHANGE_IN_FRAMES);
    assert_int_equal(comparison->culprit.side, side);
    assert_string_equal(cause_name(comparison->culprit.blame.cause), cause_name(cause));
    assert_string_equal(comparison->culprit.blame.culprit, culprit);
}

static const char *headline_of(const struct comparison *comparison)
{
    const char *path = scratch_unique_path("diff");
    FILE *out = fopen(path, "w");

    diff_text_write(out, comparison, (const char *const[]){"a", "b"});
    assert_int_equal(fclose(out), 0);

    const char *text = scratch_read(path, NULL);
    return scratch_printf("%.*s", (int)strcspn(text, "\n"), text);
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
    assert_blames(comparison, 1, CAUSE_CPU, "cull");
    assert_int_equal(comparison->culprit.blame.owner, OWNER_GAME);
    assert_true(comparison->culprit.blame.confidence >= SURE_CONFIDENCE);
    assert_non_null(comparison->culprit.blame.advice);

    comparison = compare(slower, usual);
    assert_int_equal(comparison->trend, TREND_FASTER);
    assert_true(comparison->regression_percent == 0);
    assert_blames(comparison, 0, CAUSE_CPU, "cull");
}

static void cull_near_the_end(struct game *game)
{
    if (game->story->frame_count >= 240)
        act_run(game->main, 40, "main;update;cull");
}

static void a_new_slowdown_is_a_change_and_no_noise(void **state)
{
    struct game slower = usual;

    slower.stutter = cull_near_the_end;
    slower.every = 1;
    const struct comparison *comparison = compare(usual, slower);
    assert_string_equal(comparison->metrics[0].name, "mean");
    assert_int_equal(comparison->metrics[0].trend, TREND_SLOWER);
    assert_blames(comparison, 1, CAUSE_CPU, "cull");
    assert_int_equal(compare(slower, slower)->trend, TREND_SAME);
}

static void a_slower_label_is_named(void **state)
{
    struct game slower = usual;

    slower.gpu_ms = 9;
    const struct comparison *comparison = compare(usual, slower);
    assert_between(comparison->regression_percent, 12.4, 12.6);
    assert_int_equal(comparison->costs.items->cause, CAUSE_GPU);
    assert_string_equal(name_of(comparison, comparison->costs.items), "scene");
    assert_blames(comparison, 1, CAUSE_GPU, "scene");
}

/* Each frame waits for one of many workers, whose numbers start at `first`. */
static struct story *play_pool(const char *program, unsigned first, double skin_ms)
{
    struct story *story = story_create(SAW_WAKERS, program);
    struct actor *workers[40];

    for (unsigned i = 0; i < first; i++)
        act_run(story_actor(story, "loader"), 1, "loader_main;load");
    for (unsigned i = 0; i < ARRAY_SIZE(workers); i++)
        workers[i] = story_actor(story, scratch_printf("worker %u", first + i));
    for (unsigned frame = 0; frame < 200; frame++) {
        struct actor *worker = workers[frame % ARRAY_SIZE(workers)];

        act_run(story->main, 2, "main;update");
        act_await(worker, story->main, story->main->now_ns);
        act_run(worker, 9, scratch_printf("work@%s;collide@%s", program, program));
        act_run(worker, skin_ms, scratch_printf("work@%s;skin@%s", program, program));
        act_await(story->main, worker, worker->now_ns);
        act_present(story->main, 0.1, 0);
    }
    for (unsigned i = 0; i < ARRAY_SIZE(workers); i++)
        act_await(workers[i], story->main, story->main->now_ns);
    return story;
}

/* No thread, file or id of the one run is the other's, and the costliest function is innocent. */
static void a_pool_is_one_across_two_builds(void **state)
{
    const struct comparison *comparison =
        compare_stories(play_pool("old-game", 0, 1), play_pool("new-game", 50, 4));

    assert_blames(comparison, 1, CAUSE_CPU, "skin");
    assert_int_equal(comparison->culprit.blame.pool_size, 40);
    assert_between(comparison->culprit.blame.culprit_ms, 2.8, 3.2);
    assert_true(comparison->culprit.blame.confidence >= SURE_CONFIDENCE);
    assert_string_equal(name_of(comparison, comparison->costs.items), "skin");
}

static void run_stripped_code(struct game *game)
{
    act_run(game->main, 8, "main;game+0x1a2b");
}

static void an_address_in_another_build_is_no_sure_culprit(void **state)
{
    struct game slower = usual;

    slower.stutter = run_stripped_code;
    slower.every = 1;
    assert_true(compare(usual, slower)->culprit.blame.confidence >= SURE_CONFIDENCE);

    struct story *rebuilt = game_play(slower);
    vec_foreach (binary, &rebuilt->timeline.profile.binaries)
        binary->build_id = strtab_add(&rebuilt->timeline.strings, "0123abcd");
    const struct comparison *comparison = compare_stories(game_play(usual), rebuilt);
    assert_blames(comparison, 1, CAUSE_CPU, "game+0x1a2b");
    assert_true(comparison->culprit.blame.confidence < LIKELY_CONFIDENCE);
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
    assert_int_equal(comparison->culprit.kind, CHANGE_IN_HITCHES);
    assert_string_equal(comparison->culprit.blame.culprit, "water");
    assert_int_equal(compare(slower, slower)->trend, TREND_SAME);
    assert_int_equal(compare(slower, slower)->culprit.kind, CHANGE_NONE);
    assert_string_equal(headline_of(comparison), "B is slower than A, with a new hitch in water");
}

static void one_hitch_less_is_not_faster(void **state)
{
    struct game hitching = usual;

    hitching.stutter = compile;
    const struct comparison *comparison = compare(hitching, usual);
    assert_int_equal(comparison->trend, TREND_SAME);
    assert_string_equal(headline_of(comparison),
                        "No change beyond noise, but the hitch in water went away");
}

static const struct game light = {SAW_SWITCHES, .frames = 600, .cpu_ms = 5,
                                  .gpu_ms = 1,  .every = 1,    .noise_ms = 0.4};

/* The machine's doing, so that the bursts stay in the noise. */
static void burst_and_freeze(struct game *game)
{
    uint64_t frame = game->story->frame_count;

    if (frame % 300 < 40)
        act_preempted(game->main, 30);
    if (frame == 200)
        act_run(game->main, 400, "main;save");
}

static void bursts_and_a_freeze_hide_no_doubled_median(void **state)
{
    struct game a = light, b = light;

    a.stutter = burst_and_freeze;
    b.stutter = cull;
    const struct comparison *comparison = compare(a, b);
    assert_int_equal(comparison->metrics[1].trend, TREND_SLOWER);
    assert_between(comparison->regression_percent, 140, 160);
    assert_blames(comparison, 1, CAUSE_CPU, "cull");
    assert_between(hitch_extra_ms(&comparison->culprit.blame), 7.8, 8.2);
    assert_contains(headline_of(comparison), "B is slower than A, in cull");
    assert_contains(headline_of(compare(b, a)), "B is faster than A, in cull, but with ");
    assert_int_equal(compare(a, a)->trend, TREND_SAME);
}

static void draw_a_heavy_scene_after(struct game *game, uint64_t frame)
{
    if (game->story->frame_count >= frame)
        cull(game);
}

static void leave_the_menu_early(struct game *game)
{
    draw_a_heavy_scene_after(game, 270);
}

static void leave_the_menu_late(struct game *game)
{
    draw_a_heavy_scene_after(game, 330);
}

static void a_median_that_tips_between_two_scenes_is_noise(void **state)
{
    struct game a = light, b = light;

    a.stutter = leave_the_menu_late;
    b.stutter = leave_the_menu_early;
    const struct metric_change *median = &compare(a, b)->metrics[1];
    assert_true(metric_percent(median) > 100);
    assert_int_equal(median->trend, TREND_SAME);
}

static void collect_at_times(struct game *game)
{
    if (game->story->frame_count % 12 == 5)
        act_run(game->main, 6, "main;update;collect");
}

static void the_headline_says_what_got_slower_and_what_went_away(void **state)
{
    struct game a = light, b = light;

    a.stutter = collect_at_times;
    b.stutter = cull;
    assert_string_equal(headline_of(compare(a, b)),
                        "B is slower than A, in cull, but the hitches in collect went away");
    assert_string_equal(headline_of(compare(b, a)),
                        "B is faster than A, in cull, but with new hitches in collect");
}

static void collect_in_long_frames(struct game *game)
{
    act_run(game->main, 30, "main;update;cull");
    collect_at_times(game);
}

static void hitches_that_long_frames_hide_are_neither_gone_nor_new(void **state)
{
    struct game a = light, b = light;

    a.stutter = collect_at_times;
    b.stutter = collect_in_long_frames;
    assert_int_equal(compare(a, b)->trend, TREND_SLOWER);
    assert_int_equal(compare(b, a)->trend, TREND_FASTER);
}

static void a_few_frames_prove_nothing(void **state)
{
    struct game a = usual, b = usual;

    a.frames = b.frames = 10;
    b.gpu_ms = 9;
    assert_int_equal(compare(a, b)->trend, TREND_SAME);
    assert_string_equal(headline_of(compare(a, b)), "Too few frames to compare their times");
}

/* It comes back on another CPU, so nothing shows who had its own. */
static void share_cpu(struct game *game)
{
    act_preempted(game->main, 4);
    game->main->cpu = (uint16_t)(8 + game->story->frame_count);
}

static void a_rival_on_one_cpu_of_many_is_noise(void **state)
{
    struct game a = {SAW_SWITCHES, .frames = 300, .cpu_ms = 8, .gpu_ms = 1}, b = a;

    b.stutter = share_cpu;
    b.every = 1;

    struct story *rivalled = game_play(b);
    struct counter *rival = timeline_owned_counter(&rivalled->timeline, 0, 0,
                                                   MACHINE_CPU_TIME_OF "cc1", "ns", COUNTER_TOTAL);
    for (int64_t ns = 0; STORY_START_NS + ns < rivalled->end_ns; ns += 10000000)
        counter_add(rival, STORY_START_NS + ns, (double)ns);

    const struct comparison *comparison = compare_stories(game_play(a), rivalled);
    assert_string_equal(trend_name(comparison->trend), "same");
    assert_between(comparison->disturbed_ms, 3.9, 4.1);
    /* Without a rival to account for it, the waiting is the program's own. */
    assert_string_equal(trend_name(compare(a, b)->trend), "slower");
}

static struct span burst;

static void lose_cpu_for_a_while(struct game *game)
{
    uint64_t frame = game->story->frame_count;

    if (frame == 400)
        burst.begin_ns = game->main->now_ns;
    if (frame >= 400 && frame < 700) {
        act_preempted(game->main, 12);
        burst.end_ns = game->main->now_ns;
    }
}

static void a_rivals_burst_raises_no_percentile(void **state)
{
    struct game a = {SAW_SWITCHES, .frames = 6000, .cpu_ms = 5, .gpu_ms = 1}, b = a;

    b.stutter = lose_cpu_for_a_while;
    b.every = 1;

    struct story *rivalled = game_play(b);
    struct counter *rival = timeline_owned_counter(&rivalled->timeline, 0, 0,
                                                   MACHINE_CPU_TIME_OF "cc1", "ns", COUNTER_TOTAL);
    counter_add(rival, STORY_START_NS, 0);
    counter_add(rival, burst.begin_ns, 0);
    counter_add(rival, burst.end_ns, 2.0 * (double)(burst.end_ns - burst.begin_ns));
    assert_string_equal(trend_name(compare_stories(game_play(a), rivalled)->trend), "same");
}

static const char *hitch_stack;

static void hitch_in_that(struct game *game)
{
    if (game->story->frame_count)
        act_run(game->main, 50, hitch_stack);
}

static void assert_same_hitches(void (*stutter)(struct game *game), const char *stack_a,
                                const char *stack_b)
{
    struct game game = usual;

    game.stutter = stutter;
    game.every = 50;
    hitch_stack = stack_a;

    struct story *a = game_play(game);
    hitch_stack = stack_b;

    const struct comparison *comparison = compare_stories(a, game_play(game));
    assert_string_equal(trend_name(comparison->trend), "same");
    assert_int_equal(comparison->hitches.count, 1);
}

static void hitches_at_a_new_address_are_the_old_ones(void **state)
{
    assert_same_hitches(hitch_in_that, "main;update;collect", "main;update;game+0x33f0");
}

static void hitch_in_the_kernel(struct game *game)
{
    if (game->story->frame_count) {
        act_run(game->main, 1, hitch_stack);
        act_run(game->main, 50, "");
        act_run(game->main, 1, hitch_stack);
    }
}

static void hitches_with_another_unsure_culprit_are_the_old_ones(void **state)
{
    assert_same_hitches(hitch_in_the_kernel, "main;update;serialize", "main;update;checksum");
}

static void start_up(struct game *game)
{
    if (game->story->frame_count == 5)
        act_run(game->main, 700, "main;load");
}

/* Too few frames to move the median, and too little in each to be a hitch. */
static void start_up_and_cull_at_times(struct game *game)
{
    start_up(game);
    act_run(game->main, game->story->frame_count % 5 < 2 ? 3 : 0.001, "main;update;cull");
}

static void a_slow_start_hides_no_change(void **state)
{
    struct game a = {SAW_SWITCHES, .frames = 300, .cpu_ms = 8, .gpu_ms = 1, .every = 1}, b = a;

    a.stutter = start_up;
    b.stutter = start_up_and_cull_at_times;
    const struct comparison *comparison = compare(a, b);
    assert_int_equal(comparison->metrics[0].trend, TREND_SLOWER);
    assert_between(metric_percent(&comparison->metrics[0]), 14, 16);
    assert_int_equal(comparison->metrics[2].trend, TREND_SLOWER);
    assert_int_equal(comparison->sides[0].outlier_count, 1);
    assert_int_equal(compare(a, a)->trend, TREND_SAME);
}

static struct story *freeze_for(int64_t ns)
{
    struct story *story = game_play(usual);
    int64_t end_ns = story->frame_end_ns + ns;

    story->timeline.processes.items[1].last_watch =
        (struct last_watch){FRAMES_FROM_SWAPCHAIN, {STORY_START_NS, end_ns}, end_ns, true};
    return story;
}

static void a_freeze_is_a_change_unless_both_runs_have_it(void **state)
{
    const int64_t ns = 2 * (int64_t)NS_PER_S;
    const struct comparison *comparison = compare_stories(freeze_for(0), freeze_for(ns));

    assert_int_equal(comparison->trend, TREND_SLOWER);
    assert_between(comparison->regression_percent, 24000, 26000);
    assert_int_equal(compare_stories(freeze_for(ns), freeze_for(0))->trend, TREND_FASTER);
    assert_int_equal(compare_stories(freeze_for(ns), freeze_for(ns + ns / 4))->trend, TREND_SAME);
    assert_int_equal(compare_stories(freeze_for(ns), freeze_for(10 * ns))->trend, TREND_SLOWER);
}

static void hang(struct game *game)
{
    act_run(game->main, 3000, "main;update");
}

static void a_freeze_that_ends_is_a_change_though_nothing_explains_it(void **state)
{
    struct game a = usual;

    a.recorded = SAW_NOTHING;
    struct game b = a;
    b.stutter = hang;
    assert_between(compare(a, b)->regression_percent, 120, 130);
    assert_int_equal(compare(b, b)->trend, TREND_SAME);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(two_noisy_runs_of_one_program_are_the_same),
        TEST(new_work_in_every_frame_is_named),
        TEST(a_new_slowdown_is_a_change_and_no_noise),
        TEST(a_slower_label_is_named),
        TEST(a_pool_is_one_across_two_builds),
        TEST(an_address_in_another_build_is_no_sure_culprit),
        TEST(a_new_hitch_is_a_change_though_the_median_is_not),
        TEST(one_hitch_less_is_not_faster),
        TEST(bursts_and_a_freeze_hide_no_doubled_median),
        TEST(a_median_that_tips_between_two_scenes_is_noise),
        TEST(the_headline_says_what_got_slower_and_what_went_away),
        TEST(hitches_that_long_frames_hide_are_neither_gone_nor_new),
        TEST(a_few_frames_prove_nothing),
        TEST(a_rival_on_one_cpu_of_many_is_noise),
        TEST(a_rivals_burst_raises_no_percentile),
        TEST(hitches_at_a_new_address_are_the_old_ones),
        TEST(hitches_with_another_unsure_culprit_are_the_old_ones),
        TEST(a_slow_start_hides_no_change),
        TEST(a_freeze_is_a_change_unless_both_runs_have_it),
        TEST(a_freeze_that_ends_is_a_change_though_nothing_explains_it),
    };

    return RUN_TESTS(tests, NULL);
}
