/* The cause and the culprit of a slow frame, in each shape of frame loop. */
#include "export/report/words.h"
#include "game.h"
#include "util/time.h"

#define IN_LIBC "@libc.so.6"

struct case_ {
    void (*stutter)(struct game *game);
    enum cause cause;
    const char *culprit, *executor;
    bool is_vulkan; /* the layer alone can tell */
};

static const struct game shapes[] = {
    {.in_flight = 1, .cpu_ms = 4, .gpu_ms = 3},
    {.in_flight = 2, .cpu_ms = 6, .gpu_ms = 3},
    {.in_flight = 2, .cpu_ms = 3, .gpu_ms = 7},
    {.in_flight = 3, .cpu_ms = 3, .gpu_ms = 7},
    {.in_flight = 2, .cpu_ms = 6, .gpu_ms = 3, .has_present_thread = true},
    {.in_flight = 3, .cpu_ms = 3, .gpu_ms = 7, .has_present_thread = true},
    {.in_flight = 2, .cpu_ms = 3, .gpu_ms = 4, .vsync_ms = 8.333},
};

static void inflate(struct game *game)
{
    act_run(game->main, 65, "main;update;load;inflate_fast;memcpy" IN_LIBC);
    act_run(game->main, 15, "main;update;load;inflate_fast");
}

static void spin_on_clock(struct game *game)
{
    act_run(game->main, 80, "main;update;think;now_ns;clock_gettime" IN_LIBC);
}

static void nap_in_main(struct game *game)
{
    act_sleep(game->main, 80, "main;nap;nanosleep" IN_LIBC, SLEEP_TIMER, "");
}

static void reuse_helper(struct game *game)
{
    act_run(game->main, 80, "main;update;bake_poses;lerp");
}

static void do_more_physics(struct game *game)
{
    act_run(game->main, 80, "main;update;physics");
}

static void inflate_on_worker(struct game *game)
{
    act_await(game->worker, game->main, game->main->now_ns);
    act_run(game->worker, 80, "start;work;inflate_fast;memcpy" IN_LIBC);
    act_await(game->main, game->worker, game->worker->now_ns);
    act_sleep(game->worker, 500, "start;await", SLEEP_FUTEX, "");
}

static void inflate_beside_bystander(struct game *game)
{
    act_run(story_actor(game->story, "audio"), 2000, "start;mix");
    inflate_on_worker(game);
}

/* The main thread gets a CPU 15 ms after it was woken, just as the audio thread ends a round. */
static void inflate_beside_ticker(struct game *game)
{
    struct actor *audio = story_actor(game->story, "audio");

    act_await(game->worker, game->main, game->main->now_ns);
    act_run(game->worker, 200, "start;work;inflate_fast");
    act_await(game->main, game->worker,
              game->worker->now_ns + (game->recorded == SAW_WAKERS ? 0 : 15 * NS_PER_MS));
    act_sleep(game->worker, 500, "start;await", SLEEP_FUTEX, "");
    while (audio->now_ns < game->main->now_ns) {
        act_sleep(audio, 3, "start;mix;usleep" IN_LIBC, SLEEP_TIMER, "");
        act_run(audio, 1, "start;mix");
    }
}

static void sleep_beside_bystander(struct game *game)
{
    act_run(story_actor(game->story, "audio"), 2000, "start;mix");
    act_sleep(game->main, 80, "main;update;wait_for_server;pthread_cond_timedwait" IN_LIBC,
              SLEEP_FUTEX, "");
}

static void start_worker(struct game *game)
{
    act_await(game->worker, game->main, game->main->now_ns);
    act_run(game->worker, 80, "start;work;inflate_fast");
    act_sleep(game->worker, 500, "start;await", SLEEP_FUTEX, "");
}

static void nap(struct game *game, int count)
{
    for (int i = 0; i < count; i++) {
        act_sleep(game->main, 2, "main;update;poll_job;usleep" IN_LIBC, SLEEP_TIMER, "");
        act_run(game->main, 0.01, "main;update;poll_job");
    }
}

static void nap_until_worker_is_done(struct game *game)
{
    start_worker(game);
    nap(game, 40);
}

static void nap_past_bystander(struct game *game)
{
    start_worker(game);
    nap(game, 50);
}

static void spin_until_worker_is_done(struct game *game)
{
    start_worker(game);
    act_run(game->main, 80.05, "main;update;poll_job;_mm_pause");
}

static void work_as_long_as_bystander(struct game *game)
{
    start_worker(game);
    act_run(game->main, 80.05, "main;update;think");
}

static void draw_shadows(struct game *game)
{
    game->extra_gpu_ms = 80;
}

static void upload_on_other_queue(struct game *game)
{
    game->awaited = act_submit(game->main, story_queue(game->story, "transfer"), 80, "upload", 0);
}

static void draw_beside_other_queue(struct game *game)
{
    act_submit(game->main, story_queue(game->story, "compute"), 300, "bake", 0);
    draw_shadows(game);
}

static void compile(struct game *game)
{
    act_call(game->main, 80, "vkCreateGraphicsPipelines", ROLE_COMPILE, "water");
}

static void inflate_beside_compile(struct game *game)
{
    act_sleep(game->worker, (double)(game->main->now_ns - STORY_START_NS) / NS_PER_MS, "start",
              SLEEP_TIMER, "");
    act_call(game->worker, 120, "vkCreateGraphicsPipelines", ROLE_COMPILE, "water");
    inflate(game);
}

static void present_slowly(struct game *game)
{
    game->extra_present_ms = 80;
}

static void read_file(struct game *game)
{
    act_sleep(game->main, 80, "main;update;load;read" IN_LIBC, SLEEP_FILE, "/data/level.pak");
}

static void read_mostly_in_kernel(struct game *game)
{
    act_sleep(game->main, 2, "main;update;load;read" IN_LIBC, SLEEP_FILE, "/data/level.pak");
    act_run(game->main, 78, "");
}

static void lose_cpu(struct game *game)
{
    act_preempted(game->main, 80);
}

static void wait_for_outside(struct game *game)
{
    act_call(game->main, 80, "vkWaitSemaphores", ROLE_EXTERNAL_WAIT, NULL);
}

static void run_unsampled(struct game *game)
{
    act_run(game->main, 80, "");
}

static const struct hitch *only_hitch(const struct process_report *process)
{
    assert_int_equal(process->hitches.count, 1);
    return process->hitches.items;
}

static void check(const struct case_ *expected, size_t shape, enum recorded recorded)
{
    struct game game = shapes[shape];

    game.recorded = recorded;
    game.stutter = expected->stutter;
    game.noise_ms = 0.3;

    struct story *story = game_play(game);
    const struct process_report *process = story_tell(story);
    const struct hitch *hitch = process->hitches.items;
    const char *format = "shape %zu, witness %d: %s, %s, on %s";

    if (process->hitches.count != 1)
        fail_test("shape %zu, witness %d: %zu hitches", shape, recorded, process->hitches.count);
    assert_string_equal(
        scratch_printf(format, shape, recorded, cause_name(hitch->cause), hitch->culprit,
                       *expected->executor
                           ? report_executor_name(story->analysis->report, hitch->executor)
                           : ""),
        scratch_printf(format, shape, recorded, cause_name(expected->cause), expected->culprit,
                       expected->executor));
    assert_between(hitch->row->frame->number, SLOW_FRAME, SLOW_FRAME + 3);
    assert_between(hitch->shares[hitch->cause], 0.85, 1.001);
}

static void blames(void **state)
{
    const struct case_ *expected = *state;

    for (size_t shape = 0; shape < sizeof(shapes) / sizeof(shapes[0]); shape++) {
        check(expected, shape, SAW_WAKERS);
        check(expected, shape, SAW_SWITCHES);
        if (expected->is_vulkan && !shapes[shape].has_present_thread)
            check(expected, shape, SAW_NOTHING);
    }
}

#define BLAMES(stutter, ...) TEST_WITH(blames, #stutter, &((struct case_){stutter, __VA_ARGS__}))

static struct game plain_game(enum recorded recorded, void (*stutter)(struct game *game))
{
    return (struct game){.recorded = recorded, .cpu_ms = 6, .gpu_ms = 3, .stutter = stutter};
}

static void a_steady_run_has_no_hitches(void **state)
{
    for (size_t shape = 0; shape < sizeof(shapes) / sizeof(shapes[0]); shape++) {
        struct game game = shapes[shape];
        game.recorded = SAW_SWITCHES;
        game.noise_ms = 3;
        assert_int_equal(game_report(game)->hitches.count, 0);
    }
}

static void a_waker_is_marked_inferred_unless_it_was_recorded(void **state)
{
    const struct hitch *hitch =
        only_hitch(game_report(plain_game(SAW_SWITCHES, inflate_on_worker)));

    assert_true(hitch->inferred);
    assert_int_equal(hitch->waiter, 1);
    assert_between(hitch->ms, 86, 86.5);
    assert_between(hitch->usual_ms, 6, 6.2);
    assert_between(hitch->culprit_ms, 79, 81);
    assert_false(only_hitch(game_report(plain_game(SAW_WAKERS, inflate_on_worker)))->inferred);
}

static void without_samples_time_outside_vulkan_is_unknown(void **state)
{
    const struct hitch *hitch = only_hitch(game_report(plain_game(SAW_NOTHING, inflate)));

    assert_int_equal(hitch->cause, CAUSE_UNKNOWN);
    assert_string_equal(hitch->culprit, "unknown");
    assert_between(hitch->culprit_ms, 79, 81);
    assert_contains(hitch->note, "outside Vulkan");
}

static slice_id log_coarsely(struct actor *actor, enum category category, int64_t begin_ns,
                             int64_t end_ns)
{
    struct timeline *timeline = &actor->story->timeline;

    return timeline_add_slice(
        timeline, (struct slice){begin_ns, end_ns, timeline_thread_track(timeline, actor->thread),
                                 .category = category, .flags = SLICE_INFERRED});
}

/* The holder runs on in the same function, so nothing but the log points to it. */
static void wait_for_logged_lock(struct game *game)
{
    int64_t begin_ns = game->main->now_ns;

    act_run(game->worker, 2000, "start;work;hold_lock");
    act_sleep(game->main, 80, "main;update;lock;pthread_cond_timedwait" IN_LIBC, SLEEP_FUTEX, "");

    int64_t end_ns = game->main->now_ns - 7 * NS_PER_MS;
    slice_id signal = log_coarsely(game->worker, CATEGORY_WINE_SIGNAL, end_ns, end_ns);
    slice_id wait = log_coarsely(game->main, CATEGORY_WINE_WAIT, begin_ns, end_ns);
    timeline_add_edge(&game->story->timeline, (struct edge){signal, wait, EDGE_WAKE});
}

static void a_coarse_log_names_the_waker_that_switches_do_not(void **state)
{
    assert_string_equal(
        only_hitch(game_report(plain_game(SAW_SWITCHES, wait_for_logged_lock)))->culprit,
        "hold_lock");
}

static void compile_then_inflate(struct game *game)
{
    act_call(game->main, 30, "vkCreateGraphicsPipelines", ROLE_COMPILE, "water");
    act_run(game->main, 70, "main;update;load;inflate_fast");
}

static void several_causes_get_their_shares(void **state)
{
    const struct hitch *hitch =
        only_hitch(game_report(plain_game(SAW_SWITCHES, compile_then_inflate)));

    assert_string_equal(hitch->culprit, "inflate_fast");
    assert_between(hitch->shares[CAUSE_CPU], 0.68, 0.72);
    assert_between(hitch->shares[CAUSE_COMPILE], 0.28, 0.32);
}

/* The thread gets a fifth of its CPU. */
static void inflate_slowly(struct game *game, struct actor *rival)
{
    for (int i = 0; i < 20; i++) {
        act_run(game->main, 1, "main;update;load;inflate_fast");
        if (rival) {
            act_preempted(rival, (double)(game->main->now_ns - rival->now_ns) / NS_PER_MS);
            act_run(rival, 4, "start;mine");
        }
        act_preempted(game->main, 4);
    }
}

static void inflate_beside_other_program(struct game *game)
{
    inflate_slowly(game, NULL);
}

static void inflate_beside_own_thread(struct game *game)
{
    game->worker->cpu = game->main->cpu;
    inflate_slowly(game, game->worker);
    act_sleep(game->worker, 1, "start", SLEEP_TIMER, "");
}

static void starved_work_is_blamed_unless_the_program_starved_itself(void **state)
{
    const struct hitch *hitch =
        only_hitch(game_report(plain_game(SAW_SWITCHES, inflate_beside_other_program)));

    assert_string_equal(hitch->culprit, "inflate_fast");
    assert_between(hitch->shares[CAUSE_PREEMPTED], 0.78, 0.82);
    hitch = only_hitch(game_report(plain_game(SAW_SWITCHES, inflate_beside_own_thread)));
    assert_int_equal(hitch->cause, CAUSE_PREEMPTED);
    assert_int_equal(hitch->rival, 2);
}

static void hitches_of_one_culprit_are_grouped_with_their_period(void **state)
{
    struct game game = plain_game(SAW_SWITCHES, inflate);

    game.every = 25;
    const struct process_report *process = game_report(game);
    assert_int_equal(process->groups.count, 1);
    assert_int_equal(process->groups.items->hitches.count, 4);
    assert_int_equal(process->groups.items->period_frames, 25);
    assert_between(process->groups.items->period_ms, 230, 233);
}

static void collect_briefly(struct game *game)
{
    if (game->story->frame_count % 3 == 2)
        act_run(game->main, 10, "main;update;collect");
}

static void hitches_in_every_third_frame_are_not_noise(void **state)
{
    struct game game = plain_game(SAW_SWITCHES, collect_briefly);

    game.every = 1;
    game.noise_ms = 0.3;
    const struct process_report *process = game_report(game);
    assert_int_equal(process->hitches.count, GAME_FRAMES / 3);
    assert_int_equal(process->groups.count, 1);
    assert_string_equal(process->groups.items->worst->culprit, "collect");
}

static void work_or_fault_pages_in(struct game *game)
{
    act_run(game->main, 1, "main;update;grow");
    act_run(game->main, 90, game->story->frame_count % 50 ? "" : "main;update;grow");
    act_run(game->main, 1, "main;update;grow");
}

static void hitches_of_two_owners_are_two_groups(void **state)
{
    struct game game = plain_game(SAW_SWITCHES, work_or_fault_pages_in);

    game.every = 25;
    const group_list *groups = &game_report(game)->groups;
    assert_int_equal(groups->count, 2);
    assert_string_equal(groups->items[0].worst->culprit, groups->items[1].worst->culprit);
    assert_int_not_equal(groups->items[0].worst->owner, groups->items[1].worst->owner);
}

static void inflate_now_and_then(struct game *game)
{
    uint64_t frame = game->story->frame_count;

    if (frame == 10 || frame == 25 || frame == 70 || frame == 100)
        inflate(game);
}

static void irregular_hitches_have_no_period(void **state)
{
    struct game game = plain_game(SAW_SWITCHES, inflate_now_and_then);

    game.every = 1;
    const struct group *group = game_report(game)->groups.items;
    assert_int_equal(group->hitches.count, 4);
    assert_true(!group->period_frames && group->period_ms == 0);
}

static void allocate_and_inflate(struct game *game)
{
    vec_push(&game->story->timeline.graphics.heap_readings,
             (struct heap_reading){game->main->now_ns, 1100, 1000, 1, 3});
    inflate(game);
}

static void a_hitch_over_the_memory_budget_says_so(void **state)
{
    assert_null(only_hitch(game_report(plain_game(SAW_SWITCHES, inflate)))->heap);
    assert_int_equal(
        only_hitch(game_report(plain_game(SAW_SWITCHES, allocate_and_inflate)))->heap->heap, 3);
}

static void a_frame_that_only_the_display_held_back_is_a_hitch(void **state)
{
    struct story *story = game_play(plain_game(SAW_SWITCHES, NULL));

    vec_foreach (frame, &story->timeline.graphics.frames)
        frame->displayed_ns = story->timeline.slices.items[frame->slice].end_ns +
                              (int64_t)(frame->number < SLOW_FRAME ? 5 : 25) * NS_PER_MS;

    const struct process_report *process = story_tell(story);
    const struct hitch *hitch = only_hitch(process);
    assert_int_equal(hitch->measure, MEASURE_DISPLAY);
    assert_int_equal(hitch->cause, CAUSE_PRESENT);
    assert_int_equal(hitch->row->frame->number, SLOW_FRAME);
    assert_between(process->series.items->measures[MEASURE_LATENCY].max, 25, 25.1);
}

static void get_stopped(struct game *game)
{
    act_sleep(game->main, 80, "main;update;physics", SLEEP_STOPPED, "");
}

/* Only the other thread's sleep was seen to be a stop, and a software GPU stops too. */
static void get_stopped_in_a_wait(struct game *game)
{
    slice_id batch = act_submit(game->main, game->story->queue, 81, "shadows", 0);

    act_sleep(game->worker, (double)(game->main->now_ns - STORY_START_NS) / NS_PER_MS + 0.5,
              "start", SLEEP_TIMER, "");
    act_run(game->worker, 0.01, "start");
    act_sleep(game->worker, 80, "start", SLEEP_STOPPED, "");
    act_run(game->worker, 0.01, "start");
    act_sleep(game->worker, 1, "start", SLEEP_TIMER, "");
    act_wait_fence(game->main, batch);
}

static void a_stopped_process_is_said_to_be(void **state)
{
    struct story *story = game_play(plain_game(SAW_SWITCHES, get_stopped_in_a_wait));
    const struct hitch *hitch = only_hitch(story_tell(story));

    assert_string_equal(hitch->culprit, "process stopped");
    assert_between(hitch->culprit_ms, 79, 81);

    struct words words = {.report = story->analysis->report};
    assert_contains(words_hitch(&words, hitch), "SIGSTOP");
    words_finish(&words);
}

static void lose_events(struct game *game, process_id process, enum sleep_cause cause)
{
    act_sleep(game->main, 80, "main;update;join;syscall" IN_LIBC, cause, "");
    timeline_add_loss(&game->story->timeline, process, game->main->now_ns - 30 * NS_PER_MS,
                      game->main->now_ns - NS_PER_MS, 9, "full");
}

static void lose_calls_in_a_wait(struct game *game)
{
    lose_events(game, 1, SLEEP_FUTEX);
}

static void lose_switches_in_a_wait(struct game *game)
{
    lose_events(game, 0, SLEEP_FUTEX);
}

static void lose_switches_in_a_nap(struct game *game)
{
    lose_events(game, 0, SLEEP_TIMER);
}

static void a_sleep_whose_waker_may_be_lost_is_unknown(void **state)
{
    const struct hitch *hitches[] = {
        only_hitch(game_report(plain_game(SAW_WAKERS, lose_calls_in_a_wait))),
        only_hitch(game_report(plain_game(SAW_SWITCHES, lose_switches_in_a_wait))),
        only_hitch(game_report(plain_game(SAW_SWITCHES, lose_switches_in_a_nap))),
    };

    for (size_t i = 0; i < ARRAY_SIZE(hitches); i++) {
        assert_int_equal(hitches[i]->cause, i < 2 ? CAUSE_UNKNOWN : CAUSE_BLOCKED);
        assert_string_equal(hitches[i]->culprit, "join");
        assert_string_equal(hitches[i]->note, "events were lost");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        BLAMES(inflate, CAUSE_CPU, "inflate_fast", "main"),
        BLAMES(spin_on_clock, CAUSE_CPU, "think", "main"),
        BLAMES(nap_in_main, CAUSE_BLOCKED, "nap", "main"),
        BLAMES(reuse_helper, CAUSE_CPU, "bake_poses", "main"),
        BLAMES(do_more_physics, CAUSE_CPU, "physics", "main"),
        BLAMES(inflate_on_worker, CAUSE_CPU, "inflate_fast", "loader"),
        BLAMES(inflate_beside_bystander, CAUSE_CPU, "inflate_fast", "loader"),
        BLAMES(inflate_beside_ticker, CAUSE_CPU, "inflate_fast", "loader"),
        BLAMES(inflate_beside_compile, CAUSE_CPU, "inflate_fast", "main"),
        BLAMES(sleep_beside_bystander, CAUSE_BLOCKED, "wait_for_server", "main"),
        BLAMES(nap_until_worker_is_done, CAUSE_CPU, "inflate_fast", "loader"),
        BLAMES(spin_until_worker_is_done, CAUSE_CPU, "inflate_fast", "loader"),
        BLAMES(nap_past_bystander, CAUSE_BLOCKED, "poll_job", "main"),
        BLAMES(work_as_long_as_bystander, CAUSE_CPU, "think", "main"),
        BLAMES(draw_shadows, CAUSE_GPU, "shadows", "graphics", true),
        BLAMES(upload_on_other_queue, CAUSE_GPU, "upload", "transfer", true),
        BLAMES(draw_beside_other_queue, CAUSE_GPU, "shadows", "graphics", true),
        BLAMES(compile, CAUSE_COMPILE, "water", "main", true),
        BLAMES(present_slowly, CAUSE_PRESENT, "vkQueuePresentKHR", "", true),
        BLAMES(read_file, CAUSE_IO, "/data/level.pak", "main"),
        BLAMES(read_mostly_in_kernel, CAUSE_IO, "/data/level.pak", "main"),
        BLAMES(lose_cpu, CAUSE_PREEMPTED, "no free CPU", "main"),
        BLAMES(wait_for_outside, CAUSE_SYNC, "vkWaitSemaphores", "main", true),
        BLAMES(run_unsampled, CAUSE_CPU, "physics", "main"),
        BLAMES(get_stopped, CAUSE_BLOCKED, "process stopped", "main"),
        TEST(a_stopped_process_is_said_to_be),
        TEST(a_sleep_whose_waker_may_be_lost_is_unknown),
        TEST(a_steady_run_has_no_hitches),
        TEST(a_waker_is_marked_inferred_unless_it_was_recorded),
        TEST(without_samples_time_outside_vulkan_is_unknown),
        TEST(starved_work_is_blamed_unless_the_program_starved_itself),
        TEST(a_coarse_log_names_the_waker_that_switches_do_not),
        TEST(several_causes_get_their_shares),
        TEST(hitches_of_one_culprit_are_grouped_with_their_period),
        TEST(hitches_in_every_third_frame_are_not_noise),
        TEST(hitches_of_two_owners_are_two_groups),
        TEST(irregular_hitches_have_no_period),
        TEST(a_hitch_over_the_memory_budget_says_so),
        TEST(a_frame_that_only_the_display_held_back_is_a_hitch),
    };

    return RUN_TESTS(tests, NULL);
}
