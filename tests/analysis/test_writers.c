/* What each writer makes of a report, with names that try to be more than text. */
#include <unistd.h>

#include "analysis/details.h"
#include "analysis/diff/compare.h"
#include "export/report/csv.h"
#include "export/report/diff_json.h"
#include "export/report/diff_text.h"
#include "export/report/frame_text.h"
#include "export/report/json.h"
#include "export/report/text.h"
#include "game.h"
#include "on_terminal.h"
#include "readers.h"

#define HOSTILE "=\"a,b\"</script><!--<img src=x onerror=alert(1)>\033[2J\xff"
#define HOSTILE_IN_PYTHON "'=\"a,b\"</script><!--<img src=x onerror=alert(1)>\\x1b[2J\\ufffd'"

static void stutter(struct game *game)
{
    if (game->story->frame_count == 30) {
        act_await(game->worker, game->main, game->main->now_ns);
        act_run(game->worker, 90, "start;work;inflate_fast;memcpy@libc.so.6");
        act_await(game->main, game->worker, game->worker->now_ns);
        act_sleep(game->worker, 1, "start;await", SLEEP_FUTEX, "");
    } else if (game->story->frame_count == 90) {
        act_call(game->main, 40, "vkCreateGraphicsPipelines", ROLE_COMPILE, HOSTILE);
    }
}

static struct analysis *analysis_of(const char *name, void (*each_frame)(struct game *game))
{
    struct story *story = game_play((struct game){SAW_WAKERS, .name = name, .cpu_ms = 6,
                                                  .gpu_ms = 3, .stutter = each_frame, .every = 1});

    story_tell(story);
    return story->analysis;
}

static struct report *report_of(const char *name, void (*each_frame)(struct game *game))
{
    return analysis_of(name, each_frame)->report;
}

static FILE *begin_output(void)
{
    FILE *out = fopen(scratch_path("written.html"), "w");

    assert_non_null(out);
    return out;
}

static const char *end_output(FILE *out)
{
    assert_int_equal(fclose(out), 0);
    return scratch_read(scratch_path("written.html"), NULL);
}

static void the_text_is_one_screen_with_the_verdict_first(void **state)
{
    FILE *out = begin_output();
    size_t lines = 0;

    report_text_write(out, report_of("game", stutter), false);
    const char *text = end_output(out);
    assert_ptr_equal(strstr(text, "game (pid 100): bound by the CPU, on thread \"main\"\n"), text);
    assert_contains(text, "1. A hitch of 96 ms at frame 30 (usual 6.1 ms) [the game, sure]\n"
                          "   90 ms in inflate_fast on thread \"loader\".\n");
    assert_contains(text, "█");
    assert_contains(text, "Display times are unknown");
    assert_contains(text, "\\x1b[2J\\xff");
    assert_lacks(text, "\033");
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    assert_between(lines, 15, 28);

    report_text_write(out = begin_output(), report_of("game", stutter), true);
    assert_contains(end_output(out),
                    "frame 30      96 ms (usual 6.1 ms)    cpu       90 ms in inflate_fast "
                    "on \"loader\"; \"main\" waited for it\n");
}

static void a_terminal_gets_wrapped_lines_and_colour_unless_no_color_is_set(void **state)
{
    const struct report *report = report_of("game", stutter);
    size_t column = 0;

    setenv("TERM", "xterm", 1);
    setenv("NO_COLOR", "", 1);
    assert_contains(text_on_terminal(report, 80), "\033[31m");
    setenv("NO_COLOR", "1", 1);
    for (const char *at = text_on_terminal(report, 80); *at; at++) {
        column = *at == '\r' || *at == '\n' ? 0 : column + ((*at & 0xc0) != 0x80);
        assert_int_not_equal(*at, '\033');
        assert_between(column, 0, 80);
    }
}

static void one_frame_shows_its_path_and_stack(void **state)
{
    struct analysis *analysis = analysis_of("game", stutter);
    struct report *report = analysis->report;
    FILE *out = begin_output();

    details_add(analysis, report_find_frame(report, 30));
    details_add(analysis, report_find_frame(report, 31));
    frame_text_write(out, report, report_find_frame(report, 30));
    frame_text_write(out, report, report_find_frame(report, 31));
    frame_text_write(out, report, report_find_frame(report, 0));
    const char *text = end_output(out);
    assert_contains(text, "90 ms  cpu       inflate_fast on \"loader\"\n");
    assert_contains(text, "  memcpy\n  inflate_fast\n  work\n  start\n");
    assert_contains(text, "frame 31 took 6.1 ms (usual 6.1 ms), and is no hitch");
    assert_contains(text, "frame 0 has no length");
    assert_null(report_find_frame(report, GAME_FRAMES).row);
}

static void the_json_fits_its_schema(void **state)
{
    FILE *out = begin_output();

    report_json_write(out, report_of(HOSTILE, stutter));
    const char *text = end_output(out);
    assert_valid_json(text, "report");
    assert_string_equal(
        json_eval(text, "(p := j['processes'][0])['pid'], p['frames']['count'], "
                        "p['name'] == p['hitches'][1]['culprit'] == " HOSTILE_IN_PYTHON
                        ", *(p['hitches'][0][key] for key in "
                        "('frame', 'cause', 'thread', 'culprit', 'waiter', 'stack'))"),
        "100 120 True 30 cpu loader inflate_fast main ['memcpy', 'inflate_fast', 'work', 'start']");
}

static void the_json_of_a_program_without_frames_fits_too(void **state)
{
    struct story *story = story_create(SAW_SWITCHES, "solver");
    FILE *out = begin_output();

    act_wait_fence(story->main, act_submit(story->main, story->queue, 10, NULL, 0));
    story_tell(story);
    report_json_write(out, story->analysis->report);
    assert_valid_json(end_output(out), "report");
}

static void the_csv_has_a_row_per_frame_and_no_formula(void **state)
{
    FILE *out = begin_output();

    report_csv_write(out, report_of("game", stutter));
    assert_string_equal(
        csv_eval(end_output(out),
                 "len(rows), all(None not in r and None not in r.values() for r in rows), "
                 "rows[0]['duration_ms'] == '', rows[90]['path_compile_ms'], "
                 "[r['frame'] for r in rows if r['hitch'] == '1'], rows[90]['culprit'][:9]"),
        "120 True True 40.000 ['30', '90'] '=\"a,b\"</");
}

static void stutter_under_overlay(struct game *game)
{
    act_run(game->main, 1, "main;draw;draw_hud@libMangoHud.so");
    if (game->story->frame_count % 30 == 20)
        act_run(game->main, 50, "main;update;game+0x1a2b");
}

static void owners_advice_and_setup_are_in_the_text_and_the_json(void **state)
{
    const struct report *report = report_of("game", stutter_under_overlay);
    FILE *out = begin_output();

    report_text_write(out, report, false);
    const char *text = end_output(out);
    assert_contains(text, "\nTime lost   200 ms to the game\n");
    assert_contains(text, "\n2. The overlay libMangoHud.so takes 1.00 ms of a frame (14%) "
                          "[an overlay, sure]\n   Turn off");
    assert_contains(text, "--symbols DIR.\n   Player: Send");
    assert_lacks(strstr(text, "Player: ") + 1, "Player: ");
    assert_contains(text, "game has no symbols: whoever built it");

    report_json_write(out = begin_output(), report);
    text = end_output(out);
    assert_valid_json(text, "report");
    assert_string_equal(json_eval(text, "j['setup'][0]['id'], (p := j['processes'][0])['owners'][0]"
                                        "['owner'], (h := p['hitches'][0])['advice'][:12], "
                                        "h['condition'], h['unnamed']['under']"),
                        "overlay game Player: Send None update");
}

static void a_comparison_is_written_as_text_and_as_json(void **state)
{
    const char *const names[] = {"before", HOSTILE};
    struct comparison comparison;
    FILE *out = begin_output();

    comparison_init(&comparison, analysis_of("game", NULL), analysis_of("game", stutter));
    diff_text_write(out, &comparison, names);
    const char *text = end_output(out);
    out = begin_output();
    diff_json_write(out, &comparison, names);
    comparison_finish(&comparison);
    const char *json = end_output(out);

    assert_ptr_equal(strstr(text, "B is slower than A, with a new hitch in inflate_fast and "),
                     text);
    assert_contains(text, "inflate_fast (new)");
    assert_lacks(text, "\033");
    assert_valid_json(json, "diff");
    assert_string_equal(json_eval(json, "j['result'], j['costs'][0]['name']"),
                        "slower inflate_fast");
    assert_string_equal(json_eval(json, "j['change']['side'], j['change']['culprit']"),
                        "b inflate_fast");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_text_is_one_screen_with_the_verdict_first),
        TEST(a_terminal_gets_wrapped_lines_and_colour_unless_no_color_is_set),
        TEST(one_frame_shows_its_path_and_stack),
        TEST(the_json_fits_its_schema),
        TEST(the_json_of_a_program_without_frames_fits_too),
        TEST(the_csv_has_a_row_per_frame_and_no_formula),
        TEST(owners_advice_and_setup_are_in_the_text_and_the_json),
        TEST(a_comparison_is_written_as_text_and_as_json),
    };

    return RUN_TESTS(tests, NULL);
}
