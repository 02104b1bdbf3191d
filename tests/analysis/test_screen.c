/* What the report makes of display times. */
#include "game.h"
#include "util/time.h"

#define REFRESH_NS INT64_C(10000000)

/* Shows each frame at the next refresh, unless a newer one has come. The compositor does nothing
 * for `stall_ms` from the present of the middle frame. */
static const struct process_report *display(struct game game, int64_t stall_ms)
{
    struct story *story = game_play(game);
    struct frame *previous = NULL;
    int64_t busy_until_ns = 0;

    vec_foreach (frame, &story->timeline.graphics.frames) {
        int64_t ready_ns = story->timeline.slices.items[frame->slice].end_ns + NS_PER_MS;

        if (frame->number == story->frame_count / 2)
            busy_until_ns = ready_ns + stall_ms * NS_PER_MS;
        frame->displayed_ns = (MAX(ready_ns, busy_until_ns) / REFRESH_NS + 1) * REFRESH_NS;
        frame->refresh_ns = REFRESH_NS;
        frame->display_source = DISPLAY_SOURCE_WAYLAND;
        if (previous && previous->displayed_ns == frame->displayed_ns) {
            previous->displayed_ns = 0;
            previous->is_discarded = true;
        }
        previous = frame;
    }
    return story_tell(story);
}

static void a_compositor_that_sat_on_ready_frames_is_blamed(void **state)
{
    const struct process_report *process = display((struct game){.cpu_ms = 3, .gpu_ms = 0.5}, 60);
    const struct display_summary *screen = &process->series.items->display;

    assert_int_equal(process->hitches.count, 1);
    assert_int_equal(process->hitches.items->measure, MEASURE_DISPLAY);
    assert_int_equal(process->hitches.items->owner, OWNER_COMPOSITOR);
    assert_between(screen->missed_refreshes, 5, 6);
    assert_int_equal(screen->missed_when_ready, screen->missed_refreshes);
    assert_between(screen->discarded_count, GAME_FRAMES / 2.0, GAME_FRAMES - 1);
}

static void a_late_frame_is_found_among_many_discarded_ones(void **state)
{
    const struct process_report *process =
        display((struct game){.frames = 3000, .cpu_ms = 0.1, .gpu_ms = 0.05}, 60);

    assert_int_equal(process->hitches.count, 1);
    assert_int_equal(process->hitches.items->owner, OWNER_COMPOSITOR);
    assert_between(process->series.items->display.missed_when_ready, 5, 6);
}

static void a_window_that_was_hidden_missed_nothing(void **state)
{
    const struct process_report *process =
        display((struct game){.frames = 2400, .cpu_ms = 3, .gpu_ms = 0.5}, 3000);

    assert_int_equal(process->hitches.count, 0);
    assert_int_equal(process->series.items->display.missed_refreshes, 0);
}

static void think_for_a_while(struct game *game)
{
    if (game->story->frame_count >= 60 && game->story->frame_count < 90)
        act_run(game->main, 20, "main;think");
}

static void a_slowdown_misses_refreshes_though_its_frames_are_alike(void **state)
{
    const struct process_report *process =
        display((struct game){SAW_SWITCHES, .frames = 200, .cpu_ms = 10, .gpu_ms = 0.5, .every = 1,
                              .stutter = think_for_a_while},
                0);

    assert_between(process->series.items->display.missed_refreshes, 58, 64);
}

/* The game waits for it in its presents, and so slows down to the same rate. */
static void a_compositor_that_stays_slow_misses_the_refreshes(void **state)
{
    struct story *story = story_create(SAW_SWITCHES, "game");

    for (int frame = 0; frame < 200; frame++) {
        double period_ms = (frame >= 60 && frame < 90 ? 3.4 : 1) * REFRESH_NS / NS_PER_MS;

        act_run(story->main, 1, "main;update");
        slice_id batch = act_submit(story->main, story->queue, 0.5, NULL, 0);
        struct frame *shown = act_present(story->main, period_ms - 1, batch);
        shown->displayed_ns = story->main->now_ns + REFRESH_NS;
        shown->refresh_ns = REFRESH_NS;
        shown->display_source = DISPLAY_SOURCE_WAYLAND;
    }

    const struct display_summary *screen = &story_tell(story)->series.items->display;
    assert_int_equal(screen->missed_refreshes, 60);
    assert_int_equal(screen->missed_when_ready, 60);
}

static void think(struct game *game)
{
    act_run(game->main, 60, "main;think");
}

static void refreshes_that_the_game_missed_are_not_the_compositors(void **state)
{
    const struct process_report *process =
        display((struct game){SAW_SWITCHES, .cpu_ms = 3, .gpu_ms = 0.5, .stutter = think}, 0);

    assert_int_equal(process->hitches.count, 1);
    assert_int_equal(process->hitches.items->cause, CAUSE_CPU);
    assert_between(process->series.items->display.missed_refreshes, 5, 6);
    assert_int_equal(process->series.items->display.missed_when_ready, 0);
}

static void a_rate_just_below_the_refresh_is_judder_and_no_hitch(void **state)
{
    const struct process_report *process = display((struct game){.cpu_ms = 11.5, .gpu_ms = 0.5}, 0);
    const struct display_summary *screen = &process->series.items->display;

    assert_int_equal(process->hitches.count, 0);
    assert_true(screen->is_uneven);
    assert_between(screen->missed_refreshes, 15, 25);
    assert_int_equal(screen->missed_when_ready, 0);
}

static void judder_is_the_first_finding_and_the_games(void **state)
{
    const struct process_report *process = display((struct game){.cpu_ms = 11.5, .gpu_ms = 0.5}, 0);
    const struct finding *finding = process->findings.items;

    assert_string_equal(finding_kind_name(finding->kind), "display");
    assert_string_equal(owner_name(finding->blame.owner), "game");
    assert_contains(finding->blame.advice->player, "Limit the frame rate");
    assert_between(finding->count, 15, 25);
    /* Each of them stayed for two refreshes. */
    assert_true(finding->rows.count >= 15);
    vec_foreach (row, &finding->rows)
        assert_between((*row)->ms[MEASURE_DISPLAY], 19.9, 20.1);

    process = display((struct game){.cpu_ms = 19.98, .gpu_ms = 0.5}, 0);
    vec_foreach (other, &process->findings)
        assert_int_not_equal(other->kind, FINDING_DISPLAY);
}

static enum owner owner_of_judder(const struct process_report *process)
{
    vec_foreach (finding, &process->findings) {
        if (finding->kind == FINDING_DISPLAY)
            return finding->blame.owner;
    }
    return OWNER_UNKNOWN;
}

static void a_few_skips_a_second_are_judder_too(void **state)
{
    const struct process_report *process = display((struct game){.cpu_ms = 10.5, .gpu_ms = 0.5}, 0);

    assert_int_equal(process->hitches.count, 0);
    assert_int_equal(owner_of_judder(process), OWNER_GAME);
}

/* As by a compositor that has gone idle, and starts its cycle anew for each frame. */
static void judder_is_no_hitch_where_most_frames_are_shown_at_once(void **state)
{
    struct story *story = game_play((struct game){.cpu_ms = 11.5, .gpu_ms = 0.5});

    vec_foreach (frame, &story->timeline.graphics.frames) {
        int64_t ready_ns = story->timeline.slices.items[frame->slice].end_ns + NS_PER_MS;

        frame->displayed_ns =
            frame->number < 50 ? (ready_ns / REFRESH_NS + 1) * REFRESH_NS : ready_ns;
        frame->refresh_ns = REFRESH_NS;
    }

    const struct process_report *process = story_tell(story);
    assert_int_equal(process->hitches.count, 0);
    assert_int_equal(process->series.items->display.missed_when_ready, 0);
    assert_int_equal(owner_of_judder(process), OWNER_GAME);
}

static void a_stopped_compositor_is_blamed_amid_judder(void **state)
{
    const struct process_report *process =
        display((struct game){.cpu_ms = 11.5, .gpu_ms = 0.5}, 60);

    assert_int_equal(process->hitches.count, 1);
    assert_int_equal(process->hitches.items->owner, OWNER_COMPOSITOR);
    assert_int_equal(owner_of_judder(process), OWNER_GAME);
}

static void half_the_refresh_rate_is_even_and_misses_nothing(void **state)
{
    const struct series *series =
        display((struct game){.cpu_ms = 3, .gpu_ms = 0.5, .vsync_ms = 20}, 0)->series.items;

    assert_false(series->display.is_uneven);
    assert_int_equal(series->display.missed_refreshes, 0);
    assert_between(series->display.start_latency.p50, 29.9, 30.1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_compositor_that_sat_on_ready_frames_is_blamed),
        TEST(a_late_frame_is_found_among_many_discarded_ones),
        TEST(a_window_that_was_hidden_missed_nothing),
        TEST(a_slowdown_misses_refreshes_though_its_frames_are_alike),
        TEST(a_compositor_that_stays_slow_misses_the_refreshes),
        TEST(refreshes_that_the_game_missed_are_not_the_compositors),
        TEST(a_rate_just_below_the_refresh_is_judder_and_no_hitch),
        TEST(judder_is_the_first_finding_and_the_games),
        TEST(a_few_skips_a_second_are_judder_too),
        TEST(judder_is_no_hitch_where_most_frames_are_shown_at_once),
        TEST(a_stopped_compositor_is_blamed_amid_judder),
        TEST(half_the_refresh_rate_is_even_and_misses_nothing),
    };

    return RUN_TESTS(tests, NULL);
}
