/* Owners, advice and the faults of a whole run, for the kinds of stutter that players report. */
#include "analysis/summary/advice.h"
#include "analysis/summary/setup.h"
#include "export/report/words.h"
#include "game.h"
#include "timeline/machine.h"
#include "util/time.h"

#define IN_LIBC "@libc.so.6"
#define IN_MANGOHUD "@/usr/lib/libMangoHud.so"
#define IN_VALIDATION "@/usr/lib/libVkLayer_khronos_validation.so"
#define IN_RADV "@/usr/lib/libvulkan_radeon.so"

/* What the main thread does in the story's slow frames. */
struct deed {
    const char *stack;
    enum sleep_cause sleep; /* SLEEP_UNKNOWN to run */
    const char *file;
    double ms;
};

static struct deed deed;

static void do_deed(struct game *game)
{
    if (deed.sleep)
        act_sleep(game->main, deed.ms, deed.stack, deed.sleep, deed.file ? deed.file : "");
    else
        act_run(game->main, deed.ms, deed.stack);
}

static struct story *play(void (*stutter)(struct game *game), unsigned every)
{
    return game_play((struct game){SAW_SWITCHES, .frames = 240, .cpu_ms = 6, .gpu_ms = 3,
                                   .noise_ms = 0.3, .every = every, .stutter = stutter});
}

static const struct hitch *hitch_of(struct story *story)
{
    const struct process_report *process = story_tell(story);

    assert_int_equal(process->hitches.count, 1);
    return process->hitches.items;
}

/* "owner: story. advice" */
static const char *tell(const struct story *story, const struct hitch *hitch)
{
    struct words words = {.report = story->analysis->report};
    const char *text =
        scratch_printf("%s: %s. %s", owner_name(hitch->owner), words_hitch(&words, hitch),
                       hitch->advice ? words_advice(&words, hitch->advice) : "No advice.");

    words_finish(&words);
    return text;
}

struct kind {
    struct deed deed;
    const char *story, *advice;
};

static void is_told(void **state)
{
    const struct kind *kind = *state;

    deed = kind->deed;
    deed.ms = 80;

    struct story *story = play(do_deed, 0);
    const char *text = tell(story, hitch_of(story));
    assert_contains(text, kind->story);
    assert_contains(text, kind->advice);
    assert_int_equal(story->analysis->report->setup.count,
                     strstr(deed.stack, IN_VALIDATION) != NULL);
}

#define IS_TOLD(name, ...) TEST_WITH(is_told, name, &((struct kind){__VA_ARGS__}))

static void compile(struct game *game)
{
    act_call(game->main, 80, "vkCreateGraphicsPipelines", ROLE_COMPILE, "water");
}

static void overfill_heap(struct game *game)
{
    vec_push(&game->story->timeline.graphics.heap_readings,
             (struct heap_reading){game->main->now_ns, 1100, 1000, 1, 0});
    game->extra_gpu_ms = 80;
}

static void hold_lock(struct game *game)
{
    act_await(game->worker, game->main, game->main->now_ns);
    act_run(game->worker, 80, "start;work;rebuild_index");
    act_await(game->main, game->worker, game->worker->now_ns);
    act_sleep(game->worker, 500, "start;await", SLEEP_FUTEX, "");
}

static void assert_told(struct story *story, const char *part)
{
    const struct hitch *hitch = hitch_of(story);

    assert_contains(tell(story, hitch), part);
}

static void shaders_video_memory_and_locks_get_their_advice(void **state)
{
    assert_told(play(compile, 0), "once the shader is cached");
    assert_told(play(overfill_heap, 0), "Lower the texture quality");
    assert_told(play(hold_lock, 0),
                "rebuild_index on \"loader\"; \"main\" waited for it. Player: Send");
}

static void a_frame_that_the_compositor_held_gets_its_advice(void **state)
{
    struct story *story = play(NULL, 0);

    vec_foreach (frame, &story->timeline.graphics.frames)
        frame->displayed_ns = story->timeline.slices.items[frame->slice].end_ns +
                              (int64_t)(frame->number < SLOW_FRAME ? 5 : 25) * NS_PER_MS;
    assert_told(story, "bypass the compositor");
}

static void a_doubtful_answer_gets_no_advice(void **state)
{
    struct story *story = play(compile, 0);
    struct hitch hitch = *hitch_of(story);

    hitch.confidence = 0.59;
    assert_null(advice_for_hitch(story->analysis, &hitch));
}

static void only_a_program_under_wine_gets_advice_for_proton(void **state)
{
    for (int has_wine = 0; has_wine < 2; has_wine++) {
        deed = (struct deed){has_wine ? "start@/opt/wine/ntdll.so;think" : "main;think", .ms = 80};

        struct story *story = play(do_deed, 0);
        struct hitch hitch = *hitch_of(story);

        hitch.cause = CAUSE_PREEMPTED;
        hitch.rival = story->main->thread;
        hitch.advice = advice_for_hitch(story->analysis, &hitch);
        assert_contains(tell(story, &hitch), "Run fewer busy threads");
        assert_int_equal(strstr(tell(story, &hitch), "WINE_CPU_TOPOLOGY") != NULL, has_wine);
    }
}

static void each_condition_has_its_own_words_and_advice(void **state)
{
    deed = (struct deed){"main;update;think", .ms = 80};

    struct story *story = play(do_deed, 0);
    struct hitch hitch = *hitch_of(story);
    const struct advice *seen[CONDITION_GPU_EVICTION + 1] = {hitch.advice};
    const char *texts[ARRAY_SIZE(seen)];

    hitch.rival_program = "cc1plus";
    for (hitch.condition = 1; hitch.condition < ARRAY_SIZE(seen); hitch.condition++) {
        hitch.advice = seen[hitch.condition] = advice_for_hitch(story->analysis, &hitch);
        assert_non_null(hitch.advice);
        for (enum condition other = 0; other < hitch.condition; other++)
            assert_ptr_not_equal(seen[other], hitch.advice);
        texts[hitch.condition] = tell(story, &hitch);
    }
    assert_contains(texts[CONDITION_CPU_RIVAL],
                    "waiting for a CPU on \"main\" while \"cc1plus\" had the CPUs.");
    assert_contains(texts[CONDITION_RECLAIM], "waiting for memory on \"main\" while the kernel");
    assert_contains(texts[CONDITION_SPLIT_LOCK],
                    "in think on \"main\" while the kernel held it back for a split lock.");
}

/* A mouse that reports too often slows each frame while it moves. */
static void move_mouse(struct game *game)
{
    uint64_t frame = game->story->frame_count;

    if (frame >= 100 && frame < 200)
        act_run(game->main, 6, "main;update;XPending@libX11.so.6");
    if (frame == 30 || frame == 150)
        act_run(game->main, 50, "main;update;draw_hud" IN_MANGOHUD);
}

static void lost_time_is_summed_by_owner_and_nothing_counts_twice(void **state)
{
    const struct process_report *process = story_tell(play(move_mouse, 1));
    const struct owner_time *times = process->owners.items;

    assert_int_equal(process->slowdowns.count, 1);
    assert_string_equal(process->slowdowns.items->blame.culprit, "XPending");
    assert_int_equal(process->owners.count, 2);
    assert_int_equal(times[0].owner, OWNER_GAME);
    assert_between(times[0].ms, 580, 610);
    assert_int_equal(times[1].owner, OWNER_OVERLAY);
    assert_between(times[1].ms, 99, 101);
    assert_int_equal(process->next_steps.count, 2);
    assert_int_equal(process->next_steps.items[1].culprits.count, 1);
}

static const setup_list *setup_of(struct story *story)
{
    story_tell(story);
    return &story->analysis->report->setup;
}

static const setup_list *setup_with_each_frame(double ms, const char *stack)
{
    deed = (struct deed){stack, .ms = ms};
    return setup_of(play(do_deed, 1));
}

static void assert_costs(const char *stack, const char *id, const char *advice)
{
    const setup_list *faults = setup_with_each_frame(1.5, stack);

    assert_int_equal(faults->count, 1);
    assert_string_equal(faults->items->id, id);
    assert_between(faults->items->frame_ms, 1.4, 1.6);
    assert_contains(faults->items->advice->player, advice);
}

static void what_rides_along_is_measured_on_the_path(void **state)
{
    assert_costs("main;draw;draw_hud" IN_MANGOHUD ";memcpy" IN_LIBC, "overlay", "MangoHud");
    assert_costs("main;draw;check" IN_VALIDATION, "validation_layer", "VK_INSTANCE_LAYERS");
    assert_costs("main;draw;__wine_dbg_output@ntdll.so;write" IN_LIBC, "logging", "PROTON_LOG");
    assert_costs("main;draw;dxvk::Logger::emitMsg@d3d11.dll", "logging", "DXVK_LOG_LEVEL");
}

static void an_overlay_is_not_charged_for_what_costs_the_frame_nothing(void **state)
{
    struct story *story = play(NULL, 0);

    act_run(story_actor(story, "hud"), 1400, "start;poll_sensors" IN_MANGOHUD);
    assert_int_equal(setup_of(story)->count, 0);
    assert_int_equal(setup_with_each_frame(0.02, "main;draw;draw_hud" IN_MANGOHUD)->count, 0);
    assert_int_equal(
        setup_with_each_frame(2, "main;draw;hook" IN_MANGOHUD ";submit" IN_RADV)->count, 0);
}

static void a_flood_in_wines_log_is_heavy_logging(void **state)
{
    for (int64_t step_ns = 100000; step_ns <= NS_PER_MS; step_ns *= 10) {
        struct story *story = play(NULL, 0);
        track_id track = timeline_thread_track(&story->timeline, story_actor(story, "io")->thread);

        for (int64_t ns = STORY_START_NS; ns < story->end_ns; ns += step_ns)
            timeline_add_slice(&story->timeline,
                               (struct slice){ns, ns, track, .category = CATEGORY_WINE_SIGNAL});
        assert_int_equal(setup_of(story)->count, step_ns < NS_PER_MS);
    }
}

static const char *fault_with_facts(const char *const *facts)
{
    struct story *story = play(NULL, 0);

    timeline_add_slice(&story->timeline, (struct slice){.category = CATEGORY_INFO});
    for (; *facts; facts += 2)
        timeline_add_text_arg(&story->timeline, facts[0], facts[1]);

    const setup_list *faults = setup_of(story);
    assert_between(faults->count, 0, 1);
    return faults->count ? faults->items->id : "";
}

#define FAULT_WITH(...) fault_with_facts((const char *const[]){__VA_ARGS__, NULL})

static void only_settings_that_cost_are_faults(void **state)
{
    assert_string_equal(FAULT_WITH(MACHINE_FACT_CLOCK_SOURCE, "hpet"), "clock_source");
    assert_string_equal(FAULT_WITH(MACHINE_FACT_CLOCK_SOURCE, "tsc"), "");
    assert_string_equal(FAULT_WITH(MACHINE_FACT_CLOCK_SOURCE, "arch_sys_counter"), "");
    assert_string_equal(FAULT_WITH(MACHINE_FACT_GOVERNOR, "powersave"), "power_saving");
    assert_string_equal(FAULT_WITH(MACHINE_FACT_GOVERNOR, "powersave",
                                   MACHINE_FACT_ENERGY_PREFERENCE, "balance_performance"),
                        "");
    assert_string_equal(FAULT_WITH(MACHINE_FACT_PLATFORM_PROFILE, "low-power",
                                   MACHINE_FACT_ENERGY_PREFERENCE, "power"),
                        "power_saving");
    assert_string_equal(FAULT_WITH(MACHINE_FACT_SPLIT_LOCK_MITIGATE, "1"), "");
    /* This game is native. */
    assert_string_equal(FAULT_WITH("logging_switch", "PROTON_LOG"), "");
}

static void split_lock_mitigation_is_a_fault_once_it_has_cost_a_frame(void **state)
{
    struct story *story = play(compile, 0);

    assert_int_equal(setup_of(story)->count, 0);
    story->analysis->report->processes.items->hitches.items->condition = CONDITION_SPLIT_LOCK;
    setup_find(story->analysis, &(struct overheads){0});
    assert_int_equal(story->analysis->report->setup.count, 1);
    assert_contains(story->analysis->report->setup.items->advice->player, "split_lock_mitigate=0");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        IS_TOLD("an overlay's polling", {"main;draw;read_sensors" IN_MANGOHUD},
                "overlay: 80 ms in read_sensors (an overlay's code) on", "MangoHud's readings"),
        IS_TOLD("Steam's overlay",
                {"main;update;gameoverlayrenderer.so+0x10@gameoverlayrenderer.so"},
                "in update (inside gameoverlayrenderer.so, an overlay's code)", "LD_PRELOAD"),
        IS_TOLD("a burst of validation", {"main;draw;check" IN_VALIDATION}, "in check",
                "VK_INSTANCE_LAYERS"),
        IS_TOLD("a scan of input devices",
                {"main;update;SDL_PumpEvents@libSDL2-2.0.so.0;__close" IN_LIBC, SLEEP_OTHER},
                "asleep in SDL_PumpEvents", "input devices"),
        IS_TOLD("a log on a slow disk",
                {"main;update;note;write" IN_LIBC, SLEEP_FILE, "/tmp/a.log"},
                "waiting for /tmp/a.log", "Turn that log off"),
        IS_TOLD("a read", {"main;update;load;read" IN_LIBC, SLEEP_FILE, "/data/level.pak"},
                "waiting for /data/level.pak", "ahead of time"),
        IS_TOLD("garbage collection",
                {"main;update;GC_gcollect@libgc.so.1;GC_mark_from@libgc.so.1"}, "in GC_mark_from",
                "Developer: Allocate less"),
        IS_TOLD("a sleep that nothing explains",
                {"main;update;wait_for_server;poll" IN_LIBC, SLEEP_POLL}, "asleep", "No advice."),
        IS_TOLD("a stripped game", {"_start;main;game+0x10;game+0x1a2b;memcpy" IN_LIBC},
                "in game+0x1a2b (the game's code, under main, calling memcpy) on", "qprof pack"),
        IS_TOLD("a stripped driver", {"main;update;libvulkan_radeon.so+0x99" IN_RADV},
                "(inside libvulkan_radeon.so, the driver's code)", "newer graphics driver"),
        TEST(shaders_video_memory_and_locks_get_their_advice),
        TEST(a_frame_that_the_compositor_held_gets_its_advice),
        TEST(a_doubtful_answer_gets_no_advice),
        TEST(only_a_program_under_wine_gets_advice_for_proton),
        TEST(each_condition_has_its_own_words_and_advice),
        TEST(lost_time_is_summed_by_owner_and_nothing_counts_twice),
        TEST(what_rides_along_is_measured_on_the_path),
        TEST(an_overlay_is_not_charged_for_what_costs_the_frame_nothing),
        TEST(a_flood_in_wines_log_is_heavy_logging),
        TEST(only_settings_that_cost_are_faults),
        TEST(split_lock_mitigation_is_a_fault_once_it_has_cost_a_frame),
    };

    return RUN_TESTS(tests, NULL);
}
