/* What comes first in a report, and that the first screen says it once. */
#include "analysis/gains/gains.h"
#include "analysis/game.h"
#include "analysis/on_terminal.h"
#include "analysis/readers.h"
#include "export/report/json.h"
#include "export/report/text.h"
#include "export/report/words.h"

static const char *ranking_of(const struct process_report *process)
{
    const char *text = "";

    vec_foreach (finding, &process->findings)
        text = scratch_printf("%s%s %s x%zu; ", text, finding_kind_name(finding->kind),
                              finding->blame.culprit, finding->count);
    return text;
}

static struct story *play(unsigned frames, double cpu_ms, void (*each_frame)(struct game *game))
{
    struct story *story = game_play((struct game){SAW_WAKERS, .frames = frames, .cpu_ms = cpu_ms,
                                                  .gpu_ms = 1, .stutter = each_frame, .every = 1});

    story_tell(story);
    return story;
}

static const struct process_report *process_of(const struct story *story)
{
    return story->analysis->report->processes.items;
}

static const char *json_of(const struct report *report)
{
    FILE *out = fopen(scratch_path("report.json"), "w");

    assert_non_null(out);
    report_json_write(out, report);
    assert_int_equal(fclose(out), 0);
    return scratch_read(scratch_path("report.json"), NULL);
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void blips_and_a_freeze(struct game *game)
{
    uint64_t frame = game->story->frame_count;

    if (frame % 10 == 5)
        act_run(game->main, 6 + (frame == 305) * 2, "main;update;poll_input");
    if (frame == 500)
        act_run(game->main, 400, "main;update;save_game");
}

static void one_freeze_comes_before_blips_that_cost_more_in_all(void **state)
{
    const struct story *story = play(1000, 8, blips_and_a_freeze);
    const struct finding *findings = process_of(story)->findings.items;

    assert_string_equal(ranking_of(process_of(story)),
                        "hitches save_game x1; hitches poll_input x100; limit physics x898; ");
    assert_true(findings[1].lost_ms > findings[0].lost_ms);

    const char *json = json_of(story->analysis->report);
    assert_valid_json(json, "report");
    assert_string_equal(json_eval(json, "(f := j['processes'][0]['findings'][1])['frames'][:2], "
                                        "len(f['frames']), f['owner'], f['title']"),
                        "[305, 5] 20 game 100 hitches, every 10 frames (87 ms), the worst "
                        "16.1 ms at frame 305");
}

static void a_hitch_and_a_lasting_slowdown(struct game *game)
{
    if (game->story->frame_count == 50)
        act_run(game->main, 100, "main;update;save_game");
    if (game->story->frame_count >= 100)
        act_run(game->main, 8, "main;update;scan_events");
}

static void a_slowdown_ranks_by_how_long_it_lasts(void **state)
{
    assert_contains(ranking_of(process_of(play(120, 8, a_hitch_and_a_lasting_slowdown))),
                    "hitches save_game x1; slowdown scan_events x1; ");
    assert_contains(ranking_of(process_of(play(600, 8, a_hitch_and_a_lasting_slowdown))),
                    "slowdown scan_events x1; hitches save_game x1; ");
}

static void one_hitch(struct game *game)
{
    if (game->story->frame_count == 50)
        act_run(game->main, 60, "main;update;save_game");
}

static void the_steady_limit_comes_first_only_if_it_is_under_the_displays_rate(void **state)
{
    const struct process_report *fast = process_of(play(200, 8, one_hitch));

    assert_string_equal(ranking_of(process_of(play(200, 40, one_hitch))),
                        "limit physics x198; hitches save_game x1; ");
    assert_string_equal(ranking_of(fast), "hitches save_game x1; limit physics x198; ");
    assert_null(fast->findings.items[1].blame.advice);
}

static void three_blips(struct game *game)
{
    if (game->story->frame_count % 60 == 30)
        act_run(game->main, 6, "main;update;poll_input");
}

static void a_steady_cost_comes_before_a_few_blips(void **state)
{
    assert_string_equal(ranking_of(process_of(play(180, 10, three_blips))),
                        "limit physics x176; hitches poll_input x3; ");
}

static void work_in_callees_and_more_later(struct game *game)
{
    act_run(game->main, 3, "main;update;physics;collide");
    if (game->story->frame_count >= 200)
        act_run(game->main, 4, "main;update;scan_events");
}

static void the_limit_has_the_median_and_all_that_its_gain_removes(void **state)
{
    const struct story *story = play(300, 8, work_in_callees_and_more_later);

    gains_find(story->analysis);

    const char *text = text_on_terminal(story->analysis->report, 250);
    assert_contains(text, "median 11.1 ms");
    assert_contains(text, "An ordinary frame takes 11.1 ms");
    assert_contains(text, "On average 6.0 ms in physics on thread \"main\". Without it and what it "
                          "calls (9.0 ms in all), 11.1 ms becomes 2.1 ms");
}

static void a_pool_is_told_from_a_thread_of_its_name(void **state)
{
    struct story *story = story_create(SAW_WAKERS, "game");
    struct actor *workers[] = {story_actor(story, "main"), story_actor(story, "main")};

    for (int frame = 0; frame < GAME_FRAMES; frame++) {
        act_run(story->main, 4, "main;update;mix");
        for (size_t i = 0; i < ARRAY_SIZE(workers); i++) {
            act_await(workers[i], story->main, story->main->now_ns);
            act_run(workers[i], 6, "start;work;decode");
        }
        act_await(story->main, workers[1], workers[1]->now_ns);
        act_present(story->main, 0.1, 0);
    }

    const struct ranked *items = story_tell(story)->usual_path.items.items;
    struct words words = {.report = story->analysis->report};
    assert_string_equal(words_ranked(&words, &items[0]), "decode on \"main\" and 1 like it");
    assert_string_equal(words_ranked(&words, &items[1]), "mix on \"main\"");
    words_finish(&words);
}

static void an_unknown_thread_is_left_unsaid(void **state)
{
    struct words words = {.report = play(20, 8, NULL)->analysis->report};
    const char *text =
        scratch_printf("%s", words_idle(&words, &(struct ranked){.cause = CAUSE_UNKNOWN}));

    words_finish(&words);
    assert_string_equal(text, "an unsampled thread");
}

static void alternate(struct game *game)
{
    if (game->story->frame_count % 2)
        act_run(game->main, 6, "main;update;physics");
}

static void uneven_frames_are_a_finding(void **state)
{
    const struct process_report *process = process_of(play(200, 6, alternate));

    assert_int_equal(process->findings.items->kind, FINDING_UNEVEN);
    assert_between(process->findings.items->impact_ms, 0.9, 1.1);
}

static void a_last_frame_that_never_ended_comes_first(void **state)
{
    struct story *story =
        game_play((struct game){SAW_WAKERS, .cpu_ms = 8, .gpu_ms = 1, .stutter = alternate});

    act_sleep(story->main, 3000, "main;wait_for_server;poll@libc.so.6", SLEEP_POLL, "");
    story->timeline.processes.items[1].last_watch =
        (struct last_watch){FRAMES_FROM_SWAPCHAIN,
                            {STORY_START_NS, story->main->now_ns},
                            story->main->now_ns,
                            .has_swapchain = true};
    story_tell(story);
    assert_contains(text_on_terminal(story->analysis->report, 200),
                    "1. It froze, with no frame in its last 3.00 s [the game, sure]\r\n"
                    "   3.00 s blocked in wait_for_server on \"main\".\r\n   Player: Send");
}

static void many_faults(struct game *game)
{
    static const char *const stacks[] = {
        "main;update;save_game",     "main;update;game+0x1a2b", "main;update;spawn_crowd",
        "main;update;collect_items", "main;update;plan_routes", "main;update;sort_lights",
    };
    uint64_t frame = game->story->frame_count, turn = frame / 30;

    if (frame % 30 == 20 && turn < ARRAY_SIZE(stacks))
        act_run(game->main, 300 - 45 * (double)turn, stacks[turn]);
    if (frame == 200)
        act_call(game->main, 280, "vkCreateGraphicsPipelines", ROLE_COMPILE, "water");
}

static void the_first_screen_has_five_findings_and_says_nothing_twice(void **state)
{
    static const char *const once[] = {
        "save_game", "spawn_crowd", "water", "Make it faster", "game has no symbols", "physics",
    };
    const struct report *report = play(240, 8, many_faults)->analysis->report;
    const char *text = text_on_terminal(report, 80),
               *end = strstr(text, "and 2 more, which --all lists");

    assert_non_null(end);
    assert_between(occurrences(text, "\n") - occurrences(end, "\n"), 15, 23);
    assert_contains(text, "\n1. A freeze of 308 ms at frame 20 (usual 8.1 ms) [the game, sure]\r\n"
                          "   300 ms in save_game on thread \"main\".");
    assert_lacks(text, "\n6. ");
    assert_lacks(text, "driver_work");
    for (size_t i = 0; i < ARRAY_SIZE(once); i++)
        assert_int_equal(occurrences(text, once[i]), 1);

    const char *caveat = strstr(text, "game has no symbols");
    assert_true(strstr(text, "\n3. ") < caveat && caveat < strstr(text, "\n4. "));
}

static void findings_that_would_not_fit_the_first_screen_are_cut_short(void **state)
{
    const char *text = text_on_terminal(play(240, 8, many_faults)->analysis->report, 60);
    const char *rest = strstr(text, "\r\n\r\nSmaller     A hitch of ");

    assert_non_null(rest);
    assert_between(occurrences(text, "\n") - occurrences(rest, "\n") + 1, 20, 24);
    assert_contains(rest, "collect_items");
}

static void a_gain_stands_beside_its_finding(void **state)
{
    const struct story *story = play(600, 8, a_hitch_and_a_lasting_slowdown);
    struct process_report *process = story->analysis->report->processes.items;
    struct executor main = {.thread = story->main->thread};

    vec_push(&process->gains,
             (struct gain){"scan_events", CAUSE_CPU, &process->slowdowns.items->blame, 16, 8.1, 8.1,
                           9, .then_executor = main});
    vec_push(&process->gains,
             (struct gain){"lerp", CAUSE_CPU, NULL, 16, 16, 16, 17, .then_pacer = PACER_DISPLAY});

    const char *text = text_on_terminal(story->analysis->report, 200);
    assert_contains(text, "in scan_events on thread \"main\". Without it, 16.0 ms becomes 8.1 ms, "
                          "and thread \"main\" is then the limit.");
    assert_contains(text, "lerp on \"main\"; without it, frames stay at 16.0 ms, and vsync or");

    const char *json = json_of(story->analysis->report);
    assert_valid_json(json, "report");
    assert_string_equal(json_eval(json, "(p := j['processes'][0])['findings'][0]['gain']['p50_ms'],"
                                        "[g['then_bound_by'] for g in p['gains']]"),
                        "8.1 ['main', 'display']");
}

static void an_empty_capture_says_why(void **state)
{
    static const struct {
        const char *stack, *reason;
    } cases[] = {
        {"main;glFlush@libGL.so.1", "loaded OpenGL and not Vulkan"},
        {"main;vkQueueSubmit@libvulkan.so.1", "loaded Vulkan without qprof's layer"},
        {"main;hook@libVkLayer_qprof.so", "though qprof's layer was loaded"},
        {"main;solve", "shows no use of Vulkan"},
        {NULL, "set Vulkan up and submitted nothing"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct story *story = story_create(SAW_SWITCHES, "game");

        story->timeline.graphics.queues.count = 0;
        act_run(story->main, 20, cases[i].stack ? cases[i].stack : "main");
        if (!cases[i].stack)
            act_call(story->main, 1, "vkCreateSwapchainKHR", ROLE_SWAPCHAIN, NULL);
        story_tell(story);
        assert_contains(text_on_terminal(story->analysis->report, 200), cases[i].reason);
        assert_contains(json_eval(json_of(story->analysis->report), "j['empty_reason']"),
                        cases[i].reason);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(one_freeze_comes_before_blips_that_cost_more_in_all),
        TEST(a_slowdown_ranks_by_how_long_it_lasts),
        TEST(the_steady_limit_comes_first_only_if_it_is_under_the_displays_rate),
        TEST(a_steady_cost_comes_before_a_few_blips),
        TEST(the_limit_has_the_median_and_all_that_its_gain_removes),
        TEST(a_pool_is_told_from_a_thread_of_its_name),
        TEST(an_unknown_thread_is_left_unsaid),
        TEST(uneven_frames_are_a_finding),
        TEST(a_last_frame_that_never_ended_comes_first),
        TEST(the_first_screen_has_five_findings_and_says_nothing_twice),
        TEST(findings_that_would_not_fit_the_first_screen_are_cut_short),
        TEST(a_gain_stands_beside_its_finding),
        TEST(an_empty_capture_says_why),
    };

    setenv("NO_COLOR", "1", 1);
    return RUN_TESTS(tests, NULL);
}
