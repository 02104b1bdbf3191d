/* What holds frames back once a culprit has gone, where the recording never shows it. */
#include "analysis/gains/gains.h"
#include "analysis/game.h"

static void cull(struct game *game)
{
    act_run(game->main, 18, "main;update;cull");
}

static const struct gain *gain_of_culling(const char *present_mode)
{
    struct story *story = game_play((struct game){SAW_WAKERS, .cpu_ms = 4, .gpu_ms = 3,
                                                  .noise_ms = 4, .every = 1, .stutter = cull});
    struct timeline *timeline = &story->timeline;

    act_present(story->main, 0, 0);
    timeline_add_text_arg(timeline, "present_mode", present_mode);
    vec_foreach (frame, &timeline->graphics.frames) {
        frame->displayed_ns = timeline->slices.items[frame->slice].end_ns + 5000000;
        frame->refresh_ns = 10000000;
    }

    const struct process_report *process = story_tell(story);
    gains_find(story->analysis);
    assert_non_null(report_function_gain(process, "cull"));
    return report_function_gain(process, "cull");
}

static void vsync_holds_though_no_frame_was_fast_enough_for_it(void **state)
{
    const struct gain *gain = gain_of_culling("FIFO");

    assert_between(gain->after_ms, 9.9, 10.1);
    assert_int_equal(gain->then_pacer, PACER_DISPLAY);
    assert_false(gain->may_be_capped);
}

static void a_speed_that_was_never_reached_may_be_capped(void **state)
{
    const struct gain *gain = gain_of_culling("IMMEDIATE");

    assert_between(gain->after_ms, 5.4, 6.6);
    assert_true(gain->may_be_capped);
}

/* The later frames are too near the cap to be a slowdown. */
static void a_limiter_that_holds_only_the_first_frames_is_seen(void **state)
{
    struct story *story = story_create(SAW_WAKERS, "game");

    for (int frame = 0; frame < 3 * GAME_FRAMES; frame++) {
        double ms = 3 + frame % 3 * 0.5;

        act_run(story->main, ms, "main;simulate");
        if (frame < GAME_FRAMES)
            act_sleep(story->main, 12 - ms, "main;limit;nanosleep@libc.so.6", SLEEP_TIMER, "");
        else
            act_run(story->main, 9.5, "main;scan_events");
        act_present(story->main, 0, act_submit(story->main, story->queue, 1, NULL, 0));
    }

    const struct process_report *process = story_tell(story);
    gains_find(story->analysis);
    assert_int_equal(process->slowdowns.count, 0);
    assert_between(report_function_gain(process, "scan_events")->after_ms, 11.8, 12.4);
}

static void the_layers_own_threads_limit_nothing(void **state)
{
    struct story *story = game_play((struct game){SAW_WAKERS, .cpu_ms = 4, .gpu_ms = 3,
                                                  .noise_ms = 4, .every = 1, .stutter = cull});
    struct actor *writer = story_actor(story, "qprof-writer");

    while (writer->now_ns < story->main->now_ns) {
        act_run(writer, 14, "start;write_chunk");
        act_await(writer, story->main, writer->now_ns + 10000000);
    }

    const struct process_report *process = story_tell(story);
    gains_find(story->analysis);
    assert_between(report_function_gain(process, "cull")->after_ms, 5.4, 6.6);
}

/* The worker ends just in time, so the join never blocks. */
static void a_join_that_never_blocked_comes_before_the_submit(void **state)
{
    struct story *story = story_create(SAW_WAKERS, "game");
    struct actor *worker = story_actor(story, "physics");

    for (int frame = 0; frame < GAME_FRAMES; frame++) {
        act_run(story->main, 0.2, "main;poll");
        act_await(worker, story->main, story->main->now_ns);
        act_run(worker, 5, "start;physics");
        act_run(story->main, 5, "main;simulate");
        act_run(story->main, 1, "main;think");

        slice_id batch = act_submit(story->main, story->queue, 7, NULL, 0);
        act_wait_fence(story->main, batch);
        act_present(story->main, 0.1, batch);
    }

    const struct process_report *process = story_tell(story);
    gains_find(story->analysis);
    assert_between(report_function_gain(process, "simulate")->after_ms, 12, 12.7);
    assert_true(report_function_gain(process, "simulate")->inferred);
}

/* The render thread never waits for it, and it waits for its own workers too. */
static void a_main_thread_that_runs_ahead_is_the_next_limit(void **state)
{
    struct story *story = story_create(SAW_WAKERS, "game");
    struct actor *render = story_actor(story, "render");
    struct actor *workers[] = {story_actor(story, "worker"), story_actor(story, "worker")};

    for (int frame = 0; frame < GAME_FRAMES; frame++) {
        act_run(render, 0.1, "start;render;free_slot");
        act_await(story->main, render, render->now_ns);
        act_run(story->main, 6, "main;update");
        for (size_t i = 0; i < ARRAY_SIZE(workers); i++) {
            act_await(workers[i], story->main, story->main->now_ns);
            act_run(workers[i], 1.5, "start;animate");
        }
        act_await(story->main, workers[1], workers[1]->now_ns);
        act_run(story->main, 0.2, "main;finish");

        act_run(render, 10, "start;render;build_draws");
        act_present(render, 0.1, act_submit(render, story->queue, 0.05, NULL, 0));
    }

    const struct process_report *process = story_tell(story);
    gains_find(story->analysis);
    assert_between(report_function_gain(process, "build_draws")->after_ms, 7.5, 8.5);
}

static void fault_pages_in(struct game *game)
{
    act_run(game->main, 1, "main;update;grow");
    act_run(game->main, 90, "");
    act_run(game->main, 1, "main;update;grow");
}

static void unsampled_time_gets_no_gain(void **state)
{
    struct story *story =
        game_play((struct game){SAW_SWITCHES, .cpu_ms = 4, .gpu_ms = 3, .stutter = fault_pages_in});
    const struct process_report *process = story_tell(story);

    gains_find(story->analysis);
    assert_string_equal(process->hitches.items->culprit, "grow");
    vec_foreach (gain, &process->gains)
        assert_null(gain->blame);
}

/* The caller does a share of the work, and then waits a moment for the last worker. */
static void a_job_goes_with_the_call_that_shared_it_out(void **state)
{
    struct story *story = story_create(SAW_WAKERS, "game");
    struct actor *workers[] = {story_actor(story, "worker"), story_actor(story, "worker")};

    for (int frame = 0; frame < GAME_FRAMES; frame++) {
        act_run(story->main, 6, "main;update");
        for (size_t i = 0; frame == SLOW_FRAME && i < ARRAY_SIZE(workers); i++) {
            act_await(workers[i], story->main, story->main->now_ns);
            act_run(workers[i], 51, "start;serve;blur_rows");
        }
        if (frame == SLOW_FRAME) {
            act_run(story->main, 50, "main;update;blur;blur_rows");
            act_await(story->main, workers[1], workers[1]->now_ns);
        }
        act_present(story->main, 0.1, act_submit(story->main, story->queue, 1, NULL, 0));
    }

    const struct process_report *process = story_tell(story);
    gains_find(story->analysis);
    assert_non_null(process->gains.items->blame);
    assert_between(process->gains.items->after_ms, 6, 6.5);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(vsync_holds_though_no_frame_was_fast_enough_for_it),
        TEST(a_speed_that_was_never_reached_may_be_capped),
        TEST(a_limiter_that_holds_only_the_first_frames_is_seen),
        TEST(the_layers_own_threads_limit_nothing),
        TEST(a_join_that_never_blocked_comes_before_the_submit),
        TEST(a_main_thread_that_runs_ahead_is_the_next_limit),
        TEST(a_job_goes_with_the_call_that_shared_it_out),
        TEST(unsampled_time_gets_no_gain),
    };

    return RUN_TESTS(tests, NULL);
}
