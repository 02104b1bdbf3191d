/* What real engines do and the demo does not: pools, pacers, event waits, slowdowns and hangs. The
 * simulator scores the same by the thousand; these pin the exact answers. */
#include <math.h>

#include "export/report/words.h"
#include "game.h"
#include "support/dice.h"
#include "util/time.h"

#define IN_LIBC "@libc.so.6"

static const char *executor_of(const struct story *story, struct executor executor)
{
    return report_executor_name(story->analysis->report, executor);
}

static const char *text_of(const struct story *story, const struct hitch *hitch)
{
    struct words words = {.report = story->analysis->report};
    const char *text = scratch_printf("%s", words_hitch(&words, hitch));

    words_finish(&words);
    return text;
}

static struct story *play(void (*stutter)(struct game *game), unsigned every, unsigned frames)
{
    struct story *story =
        game_play((struct game){SAW_SWITCHES, .frames = frames, .cpu_ms = 6, .gpu_ms = 3,
                                .noise_ms = 0.5, .every = every, .stutter = stutter});

    story_tell(story);
    return story;
}

static const struct process_report *process_of(const struct story *story)
{
    return story->analysis->report->processes.items;
}

static const struct hitch *only_hitch(const struct story *story)
{
    assert_int_equal(process_of(story)->hitches.count, 1);
    return process_of(story)->hitches.items;
}

static const char *slow_function;

static void run_slow_function(struct game *game)
{
    act_run(game->main, 50, scratch_printf("main;update;%s", slow_function));
}

static void a_name_of_the_game_means_nothing(void **state)
{
    static const char *const names[] = {"Core::Reload", "PollJoysticks", "burn", "Lockpick::Sleep"};

    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        slow_function = names[i];

        const struct hitch *hitch = only_hitch(play(run_slow_function, 0, 0));
        assert_string_equal(hitch->culprit, names[i]);
        assert_int_equal(hitch->owner, OWNER_GAME);
        assert_between(hitch->confidence, SURE_CONFIDENCE, 1);
    }
}

static void translate_shader(struct game *game)
{
    act_run(game->main, 50,
            "main;draw;create_pso@d3d12core.dll;dxil_spv_converter_run@d3d12core.dll");
}

static void a_translated_shader_is_a_compile(void **state)
{
    const struct hitch *hitch = only_hitch(play(translate_shader, 0, 0));

    assert_int_equal(hitch->cause, CAUSE_COMPILE);
    assert_int_equal(hitch->owner, OWNER_TRANSLATION);
}

static void run_in_kernel(struct game *game)
{
    act_run(game->main, 50, "");
}

static void kernel_time_is_told_with_doubt_of_the_function(void **state)
{
    struct story *story = play(run_in_kernel, 0, 0);
    const struct hitch *hitch = only_hitch(story);

    assert_int_equal(hitch->owner, OWNER_KERNEL);
    assert_between(hitch->confidence, 0.1, 0.7);
    assert_contains(text_of(story, hitch), "perhaps 50 ms in the kernel on \"main\", last seen in");
}

static void run_many_small_functions(struct game *game)
{
    for (int i = 0; i < 24; i++)
        act_run(game->main, 3, scratch_printf("main;update;step_%d", i));
}

static void a_function_with_little_of_the_extra_is_not_the_culprit(void **state)
{
    assert_string_equal(only_hitch(play(run_many_small_functions, 0, 0))->culprit, "update");
}

static void inline_one_helper_twice(struct game *game)
{
    act_run(game->main, 2, "main;update;steer;+dot");
    act_run(game->main, game->story->frame_count == SLOW_FRAME ? 50 : 2, "main;update;cull;+dot");
}

static void an_inlined_helper_passes_the_blame_to_the_caller_that_grew(void **state)
{
    assert_string_equal(only_hitch(play(inline_one_helper_twice, 1, 0))->culprit, "cull");
}

static void run_parallel_loops(struct game *game)
{
    act_run(game->main, 9, "main;GOMP_parallel@libgomp.so.1;particles");
    act_run(game->worker, 9, "start;gomp_thread_start@libgomp.so.1;particles");
}

static void a_parallel_loop_is_no_helper_of_its_runtime(void **state)
{
    const struct finding *limit = process_of(play(run_parallel_loops, 1, 0))->findings.items;

    assert_string_equal(limit->blame.culprit, "particles");
}

/* The simulation of the next frame takes 6 ms, and began while the main thread still drew. */
static void work_is_counted_whole_behind_a_thread_that_passes_the_word_on(void **state)
{
    struct story *story = story_create(SAW_SWITCHES, "game");
    struct actor *simulation = story_actor(story, "simulation");
    struct actor *worker = story_actor(story, "worker");

    for (int frame = 0; frame < 300; frame++) {
        act_await(simulation, story->main, story->main->now_ns);
        act_run(simulation, 0.01, "simulate;kick");
        act_await(worker, simulation, simulation->now_ns);
        act_run(worker, 5.4 + frame * 3 % 7 * 0.2, "work;think");
        act_await(simulation, worker, worker->now_ns);
        act_run(worker, 0.03, "work");
        act_run(simulation, 0.01, "simulate;join");
        act_run(story->main, 3, "main;draw");
        act_await(story->main, simulation, simulation->now_ns);
        act_run(simulation, 0.4, "simulate;tidy");
        act_run(story->main, 0.5, "main;draw");
        act_present(story->main, 0.1, 0);
    }

    const struct hitch *limit = &story_tell(story)->limit;
    assert_non_null(limit->culprit);
    assert_string_equal(limit->culprit, "think");
    assert_between(limit->culprit_ms, 5.8, 6.2);
}

static void start_threads_in_turn(struct game *game)
{
    for (int i = 0; i < 20; i++) {
        struct actor *task = story_actor(game->story, scratch_printf("task %d", i));

        task->now_ns = game->main->now_ns;
        act_run(task, 2 + i % 3, "start;decode");
        act_await(game->main, task, task->now_ns);
    }
}

static void threads_of_one_task_count_as_one(void **state)
{
    struct story *story = play(start_threads_in_turn, 0, 0);
    const struct hitch *hitch = only_hitch(story);
    size_t ranked = 0;

    assert_string_equal(hitch->culprit, "decode");
    assert_int_equal(hitch->pool_size, 20);
    assert_between(hitch->culprit_ms, 50, 62);
    vec_foreach (item, &process_of(story)->path.items)
        ranked += !strcmp(report_text(story->analysis->report, item->name), "decode");
    assert_int_equal(ranked, 1);
}

static const char *polling_stack;

static void poll_for_loader(struct game *game)
{
    act_await(game->worker, game->main, game->main->now_ns);
    act_run(game->worker, 50, "start;compress");
    act_sleep(game->worker, 500, "start;await", SLEEP_FUTEX, "");
    act_run(game->main, 50.1, polling_stack);
}

static void a_loop_that_may_poll_is_never_blamed_for_sure(void **state)
{
    polling_stack = "main;update;take;pthread_mutex_trylock" IN_LIBC;
    assert_string_equal(only_hitch(play(poll_for_loader, 0, 0))->culprit, "compress");

    polling_stack = "main;update;count_until_done";
    struct story *story = play(poll_for_loader, 0, 0);
    assert_between(only_hitch(story)->confidence, 0.1, 0.7);
    assert_contains(text_of(story, only_hitch(story)), "or it was polling for \"loader\"");
}

static void oversleep_once(struct game *game)
{
    game->limiter_ms = game->story->frame_count == 101 ? 48 : 16;
}

static void a_limiter_that_overruns_once_is_no_sure_culprit(void **state)
{
    const struct process_report *process = game_report(
        (struct game){SAW_SWITCHES, .frames = 200, .cpu_ms = 6, .gpu_ms = 3, .limiter_ms = 16,
                      .noise_ms = 1, .every = 1, .stutter = oversleep_once});

    assert_int_equal(process->hitches.count, 1);
    assert_string_equal(process->hitches.items->culprit, "limit_rate");
    assert_true(process->hitches.items->confidence < SURE_CONFIDENCE);
}

/* The sleeps are too short for their stacks to be read. */
static void save_in_short_writes(struct game *game)
{
    for (int i = 0; i < 360; i++) {
        act_run(game->main, 0.01, "main;update;save");
        act_sleep(game->main, 0.2, "", SLEEP_UNKNOWN, "");
        game->story->timeline.schedule.sleep_stacks.count--;
    }
}

static void sleeps_without_a_stack_are_not_the_limiters(void **state)
{
    const struct process_report *process =
        game_report((struct game){SAW_SWITCHES, .cpu_ms = 6, .gpu_ms = 3, .limiter_ms = 16,
                                  .noise_ms = 1, .stutter = save_in_short_writes});

    assert_int_equal(process->hitches.count, 1);
    assert_string_equal(cause_name(process->hitches.items->cause), "blocked");
}

static void halve_the_rate(struct game *game)
{
    game->limiter_ms = game->story->frame_count < 100 ? 16 : 32;
}

static void a_lower_cap_is_presenting_and_the_games_doing(void **state)
{
    const struct process_report *process = game_report(
        (struct game){SAW_SWITCHES, .frames = 200, .cpu_ms = 6, .gpu_ms = 3, .limiter_ms = 16,
                      .noise_ms = 1, .every = 1, .stutter = halve_the_rate});
    const struct hitch *blame = &process->slowdowns.items->blame;

    assert_int_equal(process->slowdowns.count, 1);
    assert_int_equal(blame->cause, CAUSE_PRESENT);
    assert_string_equal(blame->culprit, "limit_rate");
    assert_int_equal(blame->owner, OWNER_GAME);
    assert_int_equal(blame->waiter, 0);
}

static double (*extra_ms)(double frame);

static void get_slower(struct game *game)
{
    double ms = extra_ms((double)game->story->frame_count);

    if (ms > 0)
        act_run(game->main, ms, "main;update;weather");
}

static double burst_ms(double frame)
{
    return frame >= 150 && frame < 165 ? 20 : 0;
}

static double step_ms(double frame)
{
    return frame >= 150 ? 6 : 0;
}

static double creep_ms(double frame)
{
    return (frame - 150) / 15;
}

static const struct slowdown *only_slowdown(double (*shape)(double frame))
{
    extra_ms = shape;

    const struct process_report *process = process_of(play(get_slower, 1, 300));
    const struct slowdown *slowdown = process->slowdowns.items;
    assert_int_equal(process->slowdowns.count, 1);
    assert_string_equal(slowdown->blame.culprit, "weather");
    assert_between(slowdown->blame.usual_ms, 6, 6.6);
    assert_between(slowdown->blame.confidence, SURE_CONFIDENCE, 1);
    return slowdown;
}

static void a_slowdown_is_explained_against_the_time_before(void **state)
{
    const struct slowdown *burst = only_slowdown(burst_ms), *step = only_slowdown(step_ms);
    const struct slowdown *creep = only_slowdown(creep_ms);

    assert_int_equal(burst->first_row->frame->number, 150);
    assert_int_equal(burst->last_row->frame->number, 164);
    assert_int_equal(step->first_row->frame->number, 150);
    assert_int_equal(step->last_row->frame->number, 299);
    assert_between(step->blame.ms, 12, 12.6);
    assert_false(step->is_creep);
    assert_true(creep->is_creep);
    assert_between(creep->first_row->frame->number, 145, 155);
    assert_int_equal(process_of(play(NULL, 0, 300))->slowdowns.count, 0);
}

static void get_slower_as_load_ends(struct game *game)
{
    uint64_t frame = game->story->frame_count;

    if (frame >= 60 && frame < 170)
        act_preempted(game->main, 5);
    if (frame >= 150 && frame < 260)
        act_run(game->main, 7, "main;update;weather");
}

static void a_slowdown_outlasts_the_end_of_another(void **state)
{
    const struct process_report *process = process_of(play(get_slower_as_load_ends, 1, 300));
    const struct slowdown *weather = &process->slowdowns.items[1];

    assert_int_equal(process->slowdowns.count, 2);
    assert_string_equal(weather->blame.culprit, "weather");
    assert_between(weather->last_row->frame->number, 254, 264);
}

static void overlap_two(struct game *game)
{
    uint64_t frame = game->story->frame_count;

    if (frame >= 60 && frame < 180)
        act_run(game->main, 4, "main;update;weather");
    if (frame >= 120 && frame < 240)
        act_run(game->main, 4, "main;update;crowds");
}

static void overlapping_slowdowns_have_their_own_ends_and_costs(void **state)
{
    const struct process_report *process = process_of(play(overlap_two, 1, 300));

    assert_int_equal(process->slowdowns.count, 2);
    assert_int_equal(process->slowdowns.items[0].last_row->frame->number, 179);
    assert_int_equal(process->slowdowns.items[1].last_row->frame->number, 239);
    assert_between(process->owners.items->ms, 0.93 * 240 * 4, 1.07 * 240 * 4);
}

static void take_over(struct game *game)
{
    uint64_t frame = game->story->frame_count;

    if (frame >= 60 && frame < 160)
        act_run(game->main, 7, "main;update;weather");
    if (frame >= 160)
        act_run(game->main, 4.5, "main;update;crowds");
}

static void a_cause_that_takes_over_is_a_slowdown_of_its_own(void **state)
{
    const struct process_report *process = process_of(play(take_over, 1, 300));
    const struct slowdown *second = &process->slowdowns.items[1];

    assert_int_equal(process->slowdowns.count, 2);
    assert_int_equal(process->slowdowns.items->last_row->frame->number, 159);
    assert_string_equal(second->blame.culprit, "crowds");
    assert_int_equal(second->first_row->frame->number, 160);
    assert_between(second->blame.usual_ms, 6, 6.6);
}

static void poll_network(struct game *game)
{
    act_sleep(game->main, 8, "main;poll_network", SLEEP_TIMER, "");
}

static void a_sleep_of_fixed_length_is_no_limiter(void **state)
{
    const struct process_report *process =
        game_report((struct game){SAW_SWITCHES, .cpu_ms = 2, .gpu_ms = 1, .noise_ms = 3, .every = 1,
                                  .stutter = poll_network});

    assert_int_equal(process->verdict.bound, BOUND_WAITING);
    assert_int_equal(process->verdict.pacer, PACER_NONE);
    assert_string_equal(process->limit.culprit, "poll_network");
}

/* The mixer wakes on a timer, and holds a mutex that each frame needs. */
static void a_holders_sleep_before_it_took_the_mutex_is_not_on_the_path(void **state)
{
    struct story *story = story_create(SAW_WAKERS, "game");
    struct actor *mixer = story_actor(story, "mixer");

    for (int frame = 0; frame < GAME_FRAMES; frame++) {
        act_run(story->main, 6, "main;update");
        act_sleep(mixer, (double)(story->main->now_ns - mixer->now_ns) / 1e6 - 1, "start;mix",
                  SLEEP_TIMER, "");
        act_run(mixer, 3, "start;mix;decode");
        act_await(story->main, mixer, mixer->now_ns);
        vec_last(&story->timeline.schedule.sleep_stacks)->sleep.owner = mixer->thread;
        act_present(story->main, 0.1, 0);
    }

    const struct process_report *process = story_tell(story);
    assert_string_equal(process->limit.culprit, "update");
    assert_between(process->verdict.shares[CAUSE_BLOCKED], 0, 0.01);
}

#define PERIOD_MS (1000.0 / 60)

static void pace_by_display(struct actor *actor, double ms)
{
    act_call(actor, ms, "vkAcquireNextImageKHR", ROLE_SWAPCHAIN, NULL);
}

static void pace_by_timed_wait(struct actor *actor, double ms)
{
    act_sleep(actor, ms, "main;pace;pthread_cond_timedwait" IN_LIBC, SLEEP_FUTEX, "");
}

static void pace_by_spin(struct actor *actor, double ms)
{
    act_run(actor, ms, "main;pace;clock_gettime" IN_LIBC);
}

static void pace_by_signal(struct actor *actor, double ms)
{
    act_call(actor, ms, "vkWaitSemaphores", ROLE_EXTERNAL_WAIT, NULL);
}

/* The work reads a clock too. The wait comes first, so the presents are as uneven as the work. */
static const struct verdict *verdict_of(void (*wait)(struct actor *actor, double ms), bool is_fixed)
{
    struct story *story = story_create(SAW_SWITCHES, "game");
    uint64_t dice = 1;

    for (int frame = 1; frame <= 200; frame++) {
        double now_ms = (double)(story->main->now_ns - STORY_START_NS) / NS_PER_MS;

        wait(story->main, is_fixed ? 4 : frame * PERIOD_MS - now_ms);
        act_run(story->main, (double)dice_roll(&dice, 50, 110) / 10,
                "main;update;clock_gettime" IN_LIBC);
        act_present(story->main, 0, act_submit(story->main, story->queue, 2, NULL, 0));
    }
    return &story_tell(story)->verdict;
}

static void a_pacer_is_told_by_its_slack(void **state)
{
    static void (*const waits[])(struct actor * actor, double ms) = {
        [PACER_DISPLAY] = pace_by_display,
        [PACER_SLEEP] = pace_by_timed_wait,
        [PACER_SPIN] = pace_by_spin,
        [PACER_SIGNAL] = pace_by_signal,
    };

    for (enum pacer pacer = PACER_DISPLAY; pacer <= PACER_SIGNAL; pacer++) {
        const struct verdict *verdict = verdict_of(waits[pacer], false);

        assert_int_equal(verdict->bound, BOUND_PRESENT);
        assert_int_equal(verdict->pacer, pacer);
        assert_between(verdict->slack_ms, 8, 9.2);
        if (pacer == PACER_SLEEP || pacer == PACER_SPIN)
            assert_string_equal(verdict->culprit, "pace");
        assert_int_equal(verdict_of(waits[pacer], true)->bound, BOUND_CPU);
    }
}

/* As on vkd3d-proton: a thread waits for each fence, and signals an eventfd that the game reads. */
static struct story *wait_through_event(enum recorded recorded)
{
    struct story *story = story_create(recorded, "game");
    struct actor *game = story->main, *fences = story_actor(story, "vkd3d_fence");

    for (int frame = 0; frame < GAME_FRAMES; frame++) {
        act_run(game, 1, "main;update");

        slice_id batch = act_submit(game, story->queue, frame == SLOW_FRAME ? 60 : 10, "scene", 0);
        act_await(fences, game, game->now_ns);
        act_wait_fence(fences, batch);
        act_sleep(game, (double)(fences->now_ns - game->now_ns) / NS_PER_MS,
                  "main;wait_event;read" IN_LIBC, SLEEP_PIPE, "anon_inode:[eventfd]");
        act_woken(game, fences);
        act_present(game, 0, batch);
    }
    return story;
}

/* As in a driver that waits where the layer has no hook, while another thread is busy. */
static struct story *wait_in_device(enum recorded recorded)
{
    struct story *story = story_create(recorded, "game");
    struct actor *game = story->main, *bystander = story_actor(story, "audio");

    for (int frame = 0; frame < GAME_FRAMES; frame++) {
        act_run(game, 1, "main;update");

        double ms = frame == SLOW_FRAME ? 60 : 10;
        slice_id batch = act_submit(game, story->queue, ms, "scene", 0);
        act_sleep(game, ms + 0.05, "main;map_buffer;ioctl" IN_LIBC, SLEEP_DEVICE,
                  "/dev/dri/renderD128");
        act_woken(game, bystander);
        act_run(bystander, (double)(game->now_ns - bystander->now_ns) / NS_PER_MS, "start;mix");
        act_present(game, 0, batch);
    }
    return story;
}

static void more_data_does_not_hide_the_gpu(void **state)
{
    for (int i = 0; i < 4; i++) {
        struct story *story =
            (i % 2 ? wait_in_device : wait_through_event)(i < 2 ? SAW_SWITCHES : SAW_WAKERS);

        assert_string_equal(bound_name(story_tell(story)->verdict.bound), "gpu");
        assert_int_equal(only_hitch(story)->cause, CAUSE_GPU);
        assert_string_equal(only_hitch(story)->culprit, "scene");
    }
}

static const struct freeze *freeze_of(struct story *story, bool has_swapchain)
{
    int64_t end_ns = story->main->now_ns;

    story->timeline.processes.items[1].last_watch =
        (struct last_watch){has_swapchain ? FRAMES_FROM_SWAPCHAIN : FRAMES_FROM_NOTHING,
                            {STORY_START_NS, end_ns},
                            end_ns,
                            has_swapchain};
    return &story_tell(story)->freeze;
}

static void hang_gpu(struct story *story)
{
    slice_id batch = act_submit(story->main, story->queue, 3000, NULL, 0);

    story->timeline.slices.items[batch].category = CATEGORY_GPU_UNFINISHED;
    act_call(story->main, 3000, "vkAcquireNextImageKHR", ROLE_SWAPCHAIN, NULL);
}

static void a_hung_gpu_is_named_whatever_waits_for_it(void **state)
{
    struct story *story = game_play((struct game){SAW_SWITCHES, .cpu_ms = 6, .gpu_ms = 3});

    hang_gpu(story);

    const struct ranked *chief = freeze_of(story, true)->costs.items.items;
    assert_int_equal(chief->cause, CAUSE_GPU);
    assert_string_equal(executor_of(story, chief->executor), "graphics");
    assert_true(process_of(story)->findings.items->blame.confidence >= SURE_CONFIDENCE);
    assert_contains(process_of(story)->findings.items->blame.advice->player, "GPU reset");
}

static const struct hitch *freeze_blame(struct story *story)
{
    freeze_of(story, true);
    vec_foreach (finding, &process_of(story)->findings) {
        if (finding->kind == FINDING_FREEZE)
            return &finding->blame;
    }
    fail();
    return NULL;
}

/* Its thread spends the last 3 s running, waiting for a CPU, and for the rest asleep. */
static const struct hitch *hang_software_gpu(double running_ms, double preempted_ms)
{
    struct story *story = game_play((struct game){SAW_SWITCHES, .cpu_ms = 6, .gpu_ms = 3});
    struct actor *driver = story_actor(story, "llvmpipe-0");
    const char *stack = "rasterise@libvulkan_lvp.so";

    driver->now_ns = story->main->now_ns;
    act_run(driver, running_ms, stack);
    act_preempted(driver, preempted_ms);
    act_run(driver, 10, stack);
    act_sleep(driver, 3000 - running_ms - preempted_ms, stack, SLEEP_FUTEX, "");
    hang_gpu(story);
    return freeze_blame(story);
}

static void a_software_gpu_has_hung_only_if_it_sleeps(void **state)
{
    const struct hitch *starved = hang_software_gpu(400, 2590), *busy = hang_software_gpu(2980, 10);

    assert_int_equal(starved->cause, CAUSE_PREEMPTED);
    assert_int_not_equal(starved->owner, OWNER_GAME);
    assert_contains(starved->advice->player, "other programs");
    assert_int_equal(busy->cause, CAUSE_GPU);
    assert_true(busy->confidence < LIKELY_CONFIDENCE);
    assert_contains(busy->advice->player, "only have been slow");
    assert_contains(hang_software_gpu(10, 10)->advice->player, "GPU reset");
}

static void a_batch_that_is_no_longer_than_others_is_no_sure_hang(void **state)
{
    struct story *story = game_play((struct game){SAW_SWITCHES, .cpu_ms = 6, .gpu_ms = 3});
    slice_id long_batch = act_submit(story->main, story->queue, 4000, "bake", 0);

    act_wait_fence(story->main, long_batch);
    act_present(story->main, 0, long_batch);
    hang_gpu(story);

    const struct hitch *blame = freeze_blame(story);
    assert_true(blame->confidence < LIKELY_CONFIDENCE);
    assert_contains(blame->advice->player, "only have been slow");
}

static void a_deadlock_names_the_holder(void **state)
{
    struct story *story = game_play((struct game){SAW_SWITCHES, .cpu_ms = 6, .gpu_ms = 3});
    struct actor *holder = story_actor(story, "streamer");

    act_sleep(story->main, 3000, "main;update;pthread_mutex_lock" IN_LIBC, SLEEP_FUTEX, "");
    vec_last(&story->timeline.schedule.sleep_stacks)->sleep.owner = holder->thread;
    assert_int_equal(freeze_of(story, true)->lock_holder, holder->thread);
}

static struct story *compute(void)
{
    struct story *story = story_create(SAW_SWITCHES, "solver");

    for (int i = 0; i < 50; i++)
        act_wait_fence(story->main, act_submit(story->main, story->queue, 5, "solve", 0));
    return story;
}

static void a_program_with_no_frames_can_hang_but_may_rest(void **state)
{
    struct story *hung = compute(), *idle = compute();
    slice_id wait = act_call(hung->main, 3000, "vkWaitSemaphores", ROLE_WAIT, NULL);

    hung->timeline.slices.items[wait].flags |= SLICE_UNFINISHED;
    assert_between(freeze_of(hung, false)->ms, 2999, 3001);
    assert_true(process_of(hung)->freeze.has_no_frames);

    act_sleep(idle->main, 3000, "main;serve;accept" IN_LIBC, SLEEP_PIPE, "");
    assert_between(freeze_of(idle, false)->ms, 0, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_name_of_the_game_means_nothing),
        TEST(a_translated_shader_is_a_compile),
        TEST(kernel_time_is_told_with_doubt_of_the_function),
        TEST(a_function_with_little_of_the_extra_is_not_the_culprit),
        TEST(an_inlined_helper_passes_the_blame_to_the_caller_that_grew),
        TEST(a_parallel_loop_is_no_helper_of_its_runtime),
        TEST(work_is_counted_whole_behind_a_thread_that_passes_the_word_on),
        TEST(threads_of_one_task_count_as_one),
        TEST(a_loop_that_may_poll_is_never_blamed_for_sure),
        TEST(a_limiter_that_overruns_once_is_no_sure_culprit),
        TEST(sleeps_without_a_stack_are_not_the_limiters),
        TEST(a_lower_cap_is_presenting_and_the_games_doing),
        TEST(a_slowdown_is_explained_against_the_time_before),
        TEST(a_slowdown_outlasts_the_end_of_another),
        TEST(overlapping_slowdowns_have_their_own_ends_and_costs),
        TEST(a_cause_that_takes_over_is_a_slowdown_of_its_own),
        TEST(a_sleep_of_fixed_length_is_no_limiter),
        TEST(a_holders_sleep_before_it_took_the_mutex_is_not_on_the_path),
        TEST(a_pacer_is_told_by_its_slack),
        TEST(more_data_does_not_hide_the_gpu),
        TEST(a_hung_gpu_is_named_whatever_waits_for_it),
        TEST(a_software_gpu_has_hung_only_if_it_sleeps),
        TEST(a_batch_that_is_no_longer_than_others_is_no_sure_hang),
        TEST(a_deadlock_names_the_holder),
        TEST(a_program_with_no_frames_can_hang_but_may_rest),
    };

    return RUN_TESTS(tests, NULL);
}
