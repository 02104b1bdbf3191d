/* Start-up and loading screens are set aside and explained, and a freeze in play never is. */
#include <inttypes.h>

#include "analysis/details.h"
#include "analysis/diff/compare.h"
#include "analysis/gains/gains.h"
#include "analysis/readers.h"
#include "analysis/story.h"
#include "export/report/frame_text.h"
#include "export/report/json.h"
#include "export/report/text.h"

/* Frames that are alike. */
struct phase {
    unsigned frames, draws, vertices;
    double gpu_ms, cpu_ms;
    const char *stack;
    bool compiles;
    double sleep_ms;
    double helper_share; /* of each frame, for which another thread works */
};

#define PLAY(count)                                                                                \
    {                                                                                              \
        count, 900, 2000000, 8, 8, "main;update", false                                            \
    }
#define MENU(count)                                                                                \
    {                                                                                              \
        count, 10, 100, 0.5, 16, "main;menu", false                                                \
    }
#define LOADING(count)                                                                             \
    {                                                                                              \
        count, 5, 30, 0.3, 100, "main;load_level;inflate", true                                    \
    }
/* It reads, compiles and takes as long as loading does, and draws the whole scene. */
#define FREEZE(ms)                                                                                 \
    {                                                                                              \
        1, 900, 2000000, 8, ms, "main;load_level;inflate", true                                    \
    }
/* A frame of 34 ms that makes nothing. */
#define SPINNER(count, share)                                                                      \
    {                                                                                              \
        count, 5, 30, 0.3, 0.7, "main;draw_spinner", false, 33, share                              \
    }
#define PLAY_BESIDE(count, share)                                                                  \
    {                                                                                              \
        count, 900, 2000000, 8, 8, "main;update", false, 0, share                                  \
    }
#define PHASES(...) ((const struct phase[]){__VA_ARGS__, {0}})

static void help(struct actor *helper, double share, int64_t until_ns)
{
    double ms = (double)(until_ns - helper->now_ns) / 1e6;

    if (share > 0)
        act_run(helper, share * ms, "start;unpack_level");
    if (share < 1)
        act_sleep(helper, (1 - share) * ms, "start;await", SLEEP_FUTEX, "");
}

static struct story *play(const struct phase *phase, bool counts_draws, uint64_t first_number)
{
    struct story *story = story_create(SAW_WAKERS, "game");
    struct timeline *timeline = &story->timeline;
    struct actor *helper = story_actor(story, "helper");

    story->frame_count = first_number;
    timeline->processes.items[1].started_ns = STORY_START_NS;
    act_run(story->main, 700, "main;read_config");
    act_run(story->main, 300, "main;init;probe@libvulkan_radeon.so");
    help(helper, 0, story->main->now_ns);
    for (; phase->frames; phase++) {
        for (unsigned i = 0; i < phase->frames; i++) {
            act_run(story->main, phase->cpu_ms, phase->stack);
            if (phase->sleep_ms > 0)
                act_sleep(story->main, phase->sleep_ms, "main;limit_rate", SLEEP_TIMER, "");
            if (phase->compiles)
                act_call(story->main, 2, "vkCreateGraphicsPipelines", ROLE_COMPILE, "water");

            slice_id batch = act_submit(story->main, story->queue, phase->gpu_ms, NULL, 0);
            if (counts_draws) {
                timeline_add_arg(timeline, "draws", ARG_UINT, phase->draws);
                timeline_add_arg(timeline, "vertices", ARG_UINT, phase->vertices);
            }
            act_wait_fence(story->main, batch);
            act_present(story->main, 0, batch);
            help(helper, phase->helper_share, story->main->now_ns);
        }
    }
    return story;
}

struct case_ {
    const struct phase *phases;
    const char *loads, *hitches;
    uint64_t first_number;
};

static void it_sets_aside(void **state)
{
    const struct case_ *expected = *state;

    for (int counts_draws = 0; counts_draws < 2; counts_draws++) {
        const struct process_report *process =
            story_tell(play(expected->phases, counts_draws, expected->first_number));
        const char *loads = "", *hitches = "";

        vec_foreach (load, &process->loads) {
            if (load->first_row)
                loads = scratch_printf("%s%s %" PRIu64 "-%" PRIu64 ";", loads,
                                       load_place_name(load->place), load->first_row->frame->number,
                                       load->last_row->frame->number);
        }
        vec_foreach (hitch, &process->hitches)
            hitches = scratch_printf("%s%" PRIu64 ";", hitches, hitch->row->frame->number);
        assert_string_equal(loads, expected->loads);
        assert_string_equal(hitches, expected->hitches);
        if (*loads)
            assert_int_equal(process->slowdowns.count, 0);
    }
}

#define CASE(label, loads, hitches, ...)                                                           \
    TEST_WITH(it_sets_aside, label, &((struct case_){PHASES(__VA_ARGS__), loads, hitches, 0}))

static FILE *begin_output(void)
{
    FILE *out = fopen(scratch_path("written"), "w");

    assert_non_null(out);
    return out;
}

static const char *end_output(FILE *out)
{
    assert_int_equal(fclose(out), 0);
    return scratch_read(scratch_path("written"), NULL);
}

static void loading_is_explained_and_is_in_no_figure_of_play(void **state)
{
    struct story *story = play(PHASES(PLAY(60), LOADING(20), PLAY(60)), true, 0);
    const struct process_report *process = story_tell(story);
    const struct series *series = process->series.items;
    struct report *report = story->analysis->report;
    FILE *out = begin_output();

    assert_between(series->measures[MEASURE_FRAME].max, 16, 16.2);
    assert_between(series->low_1_fps, 61, 63);
    assert_between(series->split_ms[SPLIT_CPU_BUSY], 8, 8.1);
    assert_int_equal(process->verdict.bound, BOUND_SERIAL);
    assert_int_equal(process->owners.count, 0);

    report_json_write(out, report);
    const char *text = end_output(out);
    assert_valid_json(text, "report");
    assert_string_equal(
        json_eval(text,
                  "(p := j['processes'][0])['frames']['count'], p['frames']['loading_count'],"
                  "round((s := p['startup'])['first_frame_ms']),"
                  "[(o['owner'], o['critical'][0]['name'], round(o['critical'][0]['total_ms'])"
                  ") for l in (s['launch'], *s['loading']) for o in l['owners'][:2]]"),
        "140 21 1016 [('game', 'read_config', 700), ('driver', 'probe', 300), "
        "('game', 'inflate', 2000), ('driver', 'driver_work', 40)]");

    struct found_frame frame = report_find_frame(report, 70);
    details_add(story->analysis, frame);
    report_text_write(out = begin_output(), report, false);
    frame_text_write(out, report, frame);
    text = end_output(out);
    assert_contains(text, "140 frames: 21 of loading, and 119 of play in 1.90 s");
    assert_contains(text, "Start-up    1.02 s from launch to the first frame: 716 ms to the game");
    assert_contains(text, "Loading     2.06 s in frames 60 to 80, the longest 102 ms: 2.02 s to "
                          "the game (inflate: 2.00 s)");
    assert_contains(text, "frame 70 took 102 ms, and is part of a loading screen");
    assert_contains(text, "100 ms  cpu       inflate on \"main\"");
}

static void the_time_goes_to_the_loader_and_not_to_the_spinner(void **state)
{
    struct story *story = play(PHASES(PLAY(60), SPINNER(30, 1), PLAY(60)), true, 0);
    const struct process_report *process = story_tell(story);
    struct report *report = story->analysis->report;
    struct found_frame frame = report_find_frame(report, 70);
    FILE *out = begin_output();

    assert_between(process->series.items->measures[MEASURE_FRAME].max, 16, 16.2);
    details_add(story->analysis, frame);
    report_text_write(out, report, false);
    frame_text_write(out, report, frame);

    const char *text = end_output(out);
    assert_contains(text, "Loading     1.04 s in frames 60 to 90");
    assert_contains(text, "to the game (unpack_level: 1.02 s)");
    assert_contains(text, "a loading screen, which waits for thread \"helper\"");
}

static void without_draws_a_spinner_is_known_by_its_idle_thread(void **state)
{
    const struct phase spinner = {30, 0, 0, 8, 0.7, "main;draw_spinner", false, 25, 1};
    const struct phase first = {1, 0, 0, 8, 8, "main;update", false, 25, 0};
    const struct phase slow_play = {30, 0, 0, 8, 8, "main;update", false, 18, 1};

    assert_int_equal(
        story_tell(play(PHASES(spinner, first, PLAY(60)), false, 0))->series.items->loading_count,
        31);
    assert_int_equal(story_tell(play(PHASES(PLAY(60), slow_play, PLAY(60)), false, 0))
                         ->series.items->loading_count,
                     0);
}

static void a_longer_loading_screen_is_no_regression_of_play(void **state)
{
    struct story *before = play(PHASES(PLAY(60), LOADING(10), PLAY(60)), true, 0);
    struct story *after = play(PHASES(PLAY(60), LOADING(40), PLAY(60)), true, 0);
    struct comparison comparison;

    story_tell(before);
    story_tell(after);
    comparison_init(&comparison, before->analysis, after->analysis);
    size_t changed_costs = comparison.costs.count;
    struct metric_change mean = comparison.metrics[0];
    comparison_finish(&comparison);
    assert_between(mean.ms[1] - mean.ms[0], -0.01, 0.01);
    assert_int_equal(changed_costs, 0);
}

static void a_part_that_is_all_loading_is_judged_as_it_is(void **state)
{
    struct story *story = play(PHASES(LOADING(30), PLAY(60)), true, 0);

    story->scope.window = (struct span){STORY_START_NS + 1500000000LL, STORY_START_NS + 3000000000};
    assert_between(story_tell(story)->series.items->measures[MEASURE_FRAME].p50, 102, 103);
}

static void a_smaller_scene_is_not_a_loading_screen(void **state)
{
    const struct phase corridor = {5, 200, 100000, 1, 100, "main;stream", true};
    const struct process_report *process =
        story_tell(play(PHASES(PLAY(60), corridor, PLAY(60)), true, 0));

    assert_int_equal(process->series.items->loading_count, 0);
    assert_int_equal(process->hitches.count, 5);
}

static void a_freeze_soon_after_a_load_has_a_gain(void **state)
{
    for (unsigned between = 3; between < 30; between++) {
        struct story *story =
            play(PHASES(PLAY(100), LOADING(20), PLAY(between), FREEZE(90), PLAY(100)), true, 0);
        const struct process_report *process = story_tell(story);

        gains_find(story->analysis);
        assert_int_equal(process->hitches.count, 1);
        assert_ptr_equal(process->gains.items->blame, process->hitches.items);
        assert_between(process->gains.items->after_ms, 16, 16.2);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        CASE("at the start", "start 0-30;", "", LOADING(30), PLAY(60)),
        CASE("in the middle", "middle 60-70;", "", PLAY(60), LOADING(10), PLAY(60)),
        CASE("at the end", "end 60-64;", "", PLAY(60), LOADING(5)),
        CASE("on both sides of a menu", "start 0-9;middle 210-220;", "", LOADING(10), MENU(200),
             LOADING(10), PLAY(60)),
        CASE("on the way to a menu", "middle 60-69;", "", PLAY(60), LOADING(10), MENU(200)),
        CASE("a still picture, then one long frame", "middle 60-63;", "", PLAY(60), MENU(3),
             FREEZE(3000), PLAY(60)),
        CASE("the first frames", "start 0-2;", "", FREEZE(300), FREEZE(300), FREEZE(300), PLAY(60)),
        CASE("spinners beside a loader", "start 0-30;middle 90-120;", "", SPINNER(30, 1), PLAY(60),
             SPINNER(30, 1), PLAY(60)),
        CASE("a loader that also works in play", "middle 60-90;", "", PLAY_BESIDE(60, 0.9),
             SPINNER(30, 1), PLAY_BESIDE(60, 0.9)),
        CASE("no menu with music", "", "", SPINNER(60, 0.2), PLAY(60)),
        CASE("no menu beside a thread that always spins", "", "", SPINNER(60, 1),
             PLAY_BESIDE(60, 1)),
        CASE("no freeze while a thread streams", "", "70;", PLAY(60), PLAY_BESIDE(10, 1),
             {1, 900, 2000000, 8, 8, "main;update", true, 900, 1}, PLAY_BESIDE(10, 1), PLAY(60)),
        CASE("no freeze in play", "", "60;", PLAY(60), FREEZE(3000), PLAY(60)),
        CASE("no run of freezes", "", "60;61;62;", PLAY(60), FREEZE(900), FREEZE(900), FREEZE(900),
             PLAY(60)),
        CASE("no freeze at the end", "", "60;", PLAY(60), FREEZE(3000)),
        CASE("no freeze soon after loading", "start 0-10;", "14;", LOADING(10), PLAY(4),
             FREEZE(900), PLAY(60)),
        CASE("no freeze after a frame whose submits came late", "", "61;", PLAY(60), MENU(1),
             FREEZE(900), PLAY(60)),
        CASE("no freeze on leaving a menu", "", "260;", PLAY(60), MENU(200), FREEZE(900), PLAY(60)),
        TEST_WITH(it_sets_aside, "no freeze where recording began",
                  &((struct case_){PHASES(PLAY(1), FREEZE(900), PLAY(60)), "", "501;", 500})),
        TEST(loading_is_explained_and_is_in_no_figure_of_play),
        TEST(the_time_goes_to_the_loader_and_not_to_the_spinner),
        TEST(a_freeze_soon_after_a_load_has_a_gain),
        TEST(without_draws_a_spinner_is_known_by_its_idle_thread),
        TEST(a_longer_loading_screen_is_no_regression_of_play),
        TEST(a_part_that_is_all_loading_is_judged_as_it_is),
        TEST(a_smaller_scene_is_not_a_loading_screen),
    };

    return RUN_TESTS(tests, NULL);
}
