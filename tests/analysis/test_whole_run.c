/* The verdict, the figures and the lists that sum a run up, and the rules that every path obeys. */
#include "analysis/critical_path/path.h"
#include "game.h"
#include "util/time.h"

struct case_ {
    struct game game;
    enum bound bound;
    const char *executor;
};

static void verdict_is(void **state)
{
    const struct case_ *expected = *state;

    for (enum recorded recorded = SAW_SWITCHES; recorded <= SAW_WAKERS; recorded++) {
        struct game game = expected->game;
        game.recorded = recorded;
        game.noise_ms = 0.2;

        struct story *story = game_play(game);
        const struct verdict *verdict = &story_tell(story)->verdict;
        assert_string_equal(bound_name(verdict->bound), bound_name(expected->bound));
        assert_string_equal(report_executor_name(story->analysis->report, verdict->executor),
                            expected->executor);
        assert_int_equal(verdict->pacer == PACER_SLEEP, game.limiter_ms > 0);
    }
}

#define VERDICT(label, bound, executor, ...)                                                       \
    TEST_WITH(verdict_is, label, &((struct case_){{__VA_ARGS__}, bound, executor}))

static void wait_for_worker(struct game *game)
{
    act_await(game->worker, game->main, game->main->now_ns);
    act_run(game->worker, 9, "start;work;cull");
    act_await(game->main, game->worker, game->worker->now_ns);
}

static void read_file(struct game *game)
{
    act_sleep(game->main, 20, "main;stream;read@libc.so.6", SLEEP_FILE, "/data/level.pak");
}

static void compile(struct game *game)
{
    act_call(game->main, 90, "vkCreateGraphicsPipelines", ROLE_COMPILE, "water");
    act_call(game->main, 4, "vkCreateGraphicsPipelines", ROLE_COMPILE, "sky");
}

static void the_figures_are_those_of_the_frames(void **state)
{
    struct story *story = game_play((struct game){SAW_SWITCHES, .frames = 201, .in_flight = 1,
                                                  .cpu_ms = 4, .gpu_ms = 2, .stutter = compile});
    const struct process_report *process = story_tell(story);
    const struct series *series = process->series.items;

    assert_int_equal(series->rows.count, 201);
    assert_between(series->measures[MEASURE_FRAME].p50, 6, 6.1);
    assert_between(series->measures[MEASURE_FRAME].p99, 6, 6.1);
    assert_between(series->measures[MEASURE_FRAME].max, 100, 100.1);
    assert_between(series->low_1_fps, 1000 / 53.1, 1000 / 53.0);
    assert_between(series->low_01_fps, 9.99, 10);
    assert_false(series->is_uneven);
    assert_between(series->split_ms[SPLIT_CPU_BUSY], 4.47, 4.52);
    assert_between(series->split_ms[SPLIT_CPU_WAIT], 2, 2.05);
    assert_between(series->split_ms[SPLIT_GPU_BUSY], 1.99, 2.01);
    assert_between(series->split_ms[SPLIT_GPU_WAIT], 4.47, 4.55);

    const struct ranked *idle = process->gpu.idle.items.items;
    assert_int_equal(idle[0].cause, CAUSE_CPU);
    assert_between(idle[0].ms, 800, 810);
    assert_int_equal(idle[1].cause, CAUSE_COMPILE);
    assert_between(idle[1].ms, 93.9, 94.1);
    assert_string_equal(report_text(story->analysis->report, process->pipelines.items.items->name),
                        "water");
    assert_string_equal(report_text(story->analysis->report, process->labels.items.items->name),
                        "scene");
    assert_string_equal(report_text(story->analysis->report, process->waits.items.items->name),
                        "vkWaitForFences");
}

static void run_longer(struct game *game)
{
    act_run(game->main, 6, "main;update;physics");
}

static void frames_that_alternate_are_uneven_and_no_hitches(void **state)
{
    const struct process_report *process = game_report(
        (struct game){SAW_SWITCHES, .cpu_ms = 6, .gpu_ms = 1, .stutter = run_longer, .every = 2});

    assert_true(process->series.items->is_uneven);
    assert_between(process->series.items->jitter_ms, 5.9, 6.1);
    assert_int_equal(process->hitches.count, 0);
}

static const char *lacks_of(const struct story *story)
{
    const char *ids = "";

    vec_foreach (caveat, &story->analysis->report->caveats)
        ids = scratch_printf("%s%s ", ids, caveat->id);
    return ids;
}

static void without_samples_the_gpu_is_still_seen_to_bind(void **state)
{
    struct story *story = game_play((struct game){SAW_NOTHING, .cpu_ms = 2, .gpu_ms = 8});

    assert_int_equal(story_tell(story)->verdict.bound, BOUND_GPU);
    assert_string_equal(lacks_of(story), "samples display ");
}

static void a_program_that_never_presents_gets_its_queues_explained(void **state)
{
    struct story *story = story_create(SAW_WAKERS, "solver");

    for (int i = 0; i < 20; i++) {
        act_run(story->main, 5, "main;prepare");
        act_wait_fence(story->main, act_submit(story->main, story->queue, 10, "solve", 0));
    }

    const struct process_report *process = story_tell(story);
    assert_int_equal(process->verdict.bound, BOUND_SERIAL);
    assert_int_equal(process->gpu.queues.items->batches, 20);
    assert_between(process->gpu.busy_ms, 199.9, 200.1);
    assert_between(process->gpu.idle_ms, 95, 96);
    assert_string_equal(lacks_of(story), "frames ");
}

static void do_anything(struct game *game)
{
    double ms = rand_r(&game->seed) % 4000 / 100.0 + 0.1;

    switch (rand_r(&game->seed) % 12) {
    case 0:
        wait_for_worker(game);
        break;
    case 1:
        game->extra_gpu_ms = ms;
        break;
    case 2:
        game->awaited = act_submit(game->main, story_queue(game->story, "other"), ms, NULL, 0);
        break;
    case 3:
        game->extra_present_ms = ms;
        break;
    case 4:
        act_preempted(game->main, ms);
        break;
    case 5:
        read_file(game);
        break;
    default:
        break;
    }
}

static void check_steps(const step_list *steps, int64_t end_ns)
{
    vec_foreach (step, steps) {
        assert_int_equal(step->end_ns, end_ns);
        assert_true(step->begin_ns < step->end_ns);
        assert_true(!step->executor.thread != !step->executor.queue);
        end_ns = step->begin_ns;
    }
}

static void check_paths(struct story *story, const struct series *series)
{
    struct path path = {0};

    vec_foreach (row, &series->rows) {
        double sum_ms = 0;
        if (!frame_is_timed(row))
            continue;

        series_path(&path, story->analysis, series, row, MEASURE_FRAME);
        check_steps(&path.steps, row->end_ns);
        check_steps(&path.shared, row->begin_ns);
        path_foreach (step, sign, &path)
            assert_int_not_equal(step->executor.thread, story->timeline.threads.count - 1);
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            sum_ms += row->cause_ms[cause];
        assert_between(sum_ms - row->ms[MEASURE_FRAME], -0.001, 0.001);
    }
    path_finish(&path);
}

static void any_path_is_unbroken_adds_up_and_spares_a_bystander(void **state)
{
    for (unsigned seed = 0; seed < 60; seed++) {
        struct story *story = game_play((struct game){
            .recorded = seed % 3,
            .in_flight = 1 + seed / 3 % 3,
            .has_present_thread = seed / 9 % 2,
            .cpu_ms = 1 + seed % 7,
            .gpu_ms = 1 + seed % 5 * 2,
            .noise_ms = 2,
            .seed = seed,
            .stutter = do_anything,
            .every = 1,
        });

        act_run(story_actor(story, "audio"), (double)(story->end_ns - STORY_START_NS) / NS_PER_MS,
                "start;mix");
        check_paths(story, story_tell(story)->series.items);
    }
}

static void run_with_cut_stacks(struct game *game)
{
    act_run(game->main, 20, "[cut];deep");
}

static const char *remedy_for_cut_stacks(bool size_was_too_small)
{
    struct story *story = game_play((struct game){SAW_SWITCHES, .cpu_ms = 1, .gpu_ms = 1,
                                                  .every = 1, .stutter = run_with_cut_stacks});
    struct timeline *timeline = &story->timeline;

    vec_foreach (frame, &timeline->profile.frames) {
        if (!strcmp(strtab_get(&timeline->strings, frame->name), "[cut]"))
            frame->kind = FRAME_CUT;
    }
    timeline_add_slice(
        timeline, (struct slice){STORY_START_NS,
                                 .track = timeline_track(timeline, 0, 0, TRACK_FLAT, "Recording"),
                                 .category = CATEGORY_INFO});
    timeline_add_text_arg(timeline, "qprof", "1");
    timeline_add_text_arg(timeline, "stack_size", size_was_too_small ? "too small" : "");
    story_tell(story);
    vec_foreach (caveat, &story->analysis->report->caveats) {
        if (!strcmp(caveat->id, "stacks"))
            return caveat->remedy;
    }
    fail_test("the cut stacks went unmentioned");
}

static void a_larger_stack_size_is_advised_only_where_it_would_help(void **state)
{
    assert_contains(remedy_for_cut_stacks(true), "--stack-size");
    assert_lacks(remedy_for_cut_stacks(false), "--stack-size");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        VERDICT("CPU", BOUND_CPU, "main", .cpu_ms = 8, .gpu_ms = 6),
        VERDICT("GPU", BOUND_GPU, "graphics", .cpu_ms = 6, .gpu_ms = 8),
        VERDICT("taking turns", BOUND_SERIAL, "main", .in_flight = 1, .cpu_ms = 6, .gpu_ms = 8),
        VERDICT("vsync", BOUND_PRESENT, "main", .cpu_ms = 12, .gpu_ms = 8, .vsync_ms = 16.667),
        VERDICT("limiter", BOUND_PRESENT, "main", .cpu_ms = 4, .gpu_ms = 3, .limiter_ms = 10),
        VERDICT("CPU behind a present thread", BOUND_CPU, "main", .cpu_ms = 8, .gpu_ms = 6,
                .has_present_thread = true),
        VERDICT("GPU behind a present thread", BOUND_GPU, "graphics", .in_flight = 3, .cpu_ms = 4,
                .gpu_ms = 8, .has_present_thread = true),
        VERDICT("a worker", BOUND_CPU, "loader", .cpu_ms = 2, .gpu_ms = 3,
                .stutter = wait_for_worker, .every = 1),
        VERDICT("a disk", BOUND_WAITING, "main", .cpu_ms = 2, .gpu_ms = 3, .stutter = read_file,
                .every = 1),
        TEST(the_figures_are_those_of_the_frames),
        TEST(frames_that_alternate_are_uneven_and_no_hitches),
        TEST(without_samples_the_gpu_is_still_seen_to_bind),
        TEST(a_program_that_never_presents_gets_its_queues_explained),
        TEST(any_path_is_unbroken_adds_up_and_spares_a_bystander),
        TEST(a_larger_stack_size_is_advised_only_where_it_would_help),
    };

    return RUN_TESTS(tests, NULL);
}
