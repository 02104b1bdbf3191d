/* When the machine gets the blame for a slow frame, and when it does not. */
#include "game.h"
#include "timeline/machine.h"
#include "util/time.h"

#define SLOW_MS 60
#define READING_NS (10 * NS_PER_MS)

struct case_ {
    void (*stutter)(struct game *game);
    const char *counters[2];
    enum counter_kind kind;
    double usual, during; /* a level, or a total's growth in each nanosecond */

    enum condition condition;
    enum cause cause;
    enum owner owner;
};

static struct span slow_span;

static void mark(struct game *game)
{
    slow_span = (struct span){game->main->now_ns, game->main->now_ns + SLOW_MS * NS_PER_MS};
}

static void lose_cpu(struct game *game)
{
    mark(game);
    act_preempted(game->main, SLOW_MS);
}

static void present_slowly(struct game *game)
{
    mark(game);
    game->extra_present_ms = SLOW_MS;
}

static void run_in_kernel(struct game *game)
{
    mark(game);
    act_run(game->main, SLOW_MS, "");
}

static void fault(struct game *game)
{
    mark(game);
    act_sleep(game->main, SLOW_MS, "main;update;physics", SLEEP_PAGE_FAULT, "");
}

static void do_usual_work_longer(struct game *game)
{
    mark(game);
    act_run(game->main, SLOW_MS, "main;update;physics");
}

static void do_new_work(struct game *game)
{
    mark(game);
    act_run(game->main, SLOW_MS, "main;update;load");
}

static void draw_usual_scene_longer(struct game *game)
{
    mark(game);
    act_submit(game->main, game->story->queue, SLOW_MS, "scene", 0);
}

static void add_counter(struct story *story, const struct case_ *expected, const char *name,
                        bool moves)
{
    struct counter *counter =
        timeline_owned_counter(&story->timeline, 0, 0, name, "", expected->kind);
    double total = 0;

    for (int64_t ns = STORY_START_NS; ns < story->end_ns; ns += READING_NS) {
        bool is_during = moves && ns > slow_span.begin_ns && ns <= slow_span.end_ns + READING_NS;
        double value = is_during ? expected->during : expected->usual;

        total += value * READING_NS;
        counter_add(counter, ns, expected->kind == COUNTER_TOTAL ? total : value);
    }
}

static const struct hitch *hitch_of(const struct case_ *expected, bool moves)
{
    struct story *story = game_play((struct game){SAW_SWITCHES, .in_flight = 1, .cpu_ms = 6,
                                                  .gpu_ms = 3, .stutter = expected->stutter});

    for (size_t i = 0; i < ARRAY_SIZE(expected->counters) && expected->counters[i]; i++)
        add_counter(story, expected, expected->counters[i], moves);

    const struct process_report *process = story_tell(story);
    assert_int_equal(process->hitches.count, 1);
    return process->hitches.items;
}

static void blames(void **state)
{
    const struct case_ *expected = *state;
    const struct hitch *hitch = hitch_of(expected, true);

    assert_int_equal(hitch->condition, expected->condition);
    assert_string_equal(cause_name(hitch->cause), cause_name(expected->cause));
    assert_string_equal(owner_name(hitch->owner), owner_name(expected->owner));
    if (expected->owner == OWNER_PROCESS)
        assert_string_equal(hitch->rival_program, "ffmpeg");
    if (expected->condition == CONDITION_CPU_RIVAL)
        assert_string_equal(hitch->culprit, "ffmpeg");
    /* The same counter is blameless where it stays as it always is. */
    assert_int_equal(hitch_of(expected, false)->condition, CONDITION_NONE);
}

static void rivals_that_a_player_cannot_close_are_told_apart(void **state)
{
    struct case_ busy = {lose_cpu,
                         {MACHINE_CPU_TIME_OF "qprof's recorder", MACHINE_CPU_PRESSURE},
                         COUNTER_TOTAL,
                         0.02,
                         2};
    const struct hitch *hitch = hitch_of(&busy, true);

    assert_string_equal(owner_name(hitch->owner), "qprof");
    assert_contains(hitch->advice->player, "lower --frequency");
    busy.counters[0] = MACHINE_CPU_TIME_OF "qprof";
    hitch = hitch_of(&busy, true);
    assert_string_equal(owner_name(hitch->owner), "process");
    assert_contains(hitch->advice->player, "Let other qprof commands finish");
    busy.counters[0] = MACHINE_CPU_TIME_OF "[kworker]";
    hitch = hitch_of(&busy, true);
    assert_string_equal(owner_name(hitch->owner), "kernel");
    assert_contains(hitch->advice->player, "a thread of the kernel");
    busy.counters[0] = MACHINE_CPU_TIME_OF "Xwayland";
    hitch = hitch_of(&busy, true);
    assert_string_equal(owner_name(hitch->owner), "compositor");
    assert_contains(hitch->advice->player, "puts the frames on the screen");
}

static void lose_cpu_then_work(struct game *game)
{
    uint64_t frame = game->story->frame_count;

    if (frame == 60)
        slow_span.begin_ns = game->main->now_ns;
    if (frame >= 60 && frame < 140) {
        act_preempted(game->main, 8);
        slow_span.end_ns = game->main->now_ns;
    }
    if (frame >= 140)
        act_run(game->main, 5, "main;update;crowds");
}

static void a_rival_that_has_gone_is_blamed_no_longer(void **state)
{
    static const struct case_ busy = {.kind = COUNTER_TOTAL, .during = 2};
    struct story *story =
        game_play((struct game){SAW_SWITCHES, .frames = 300, .cpu_ms = 6, .gpu_ms = 1, .every = 1,
                                .stutter = lose_cpu_then_work});

    add_counter(story, &busy, MACHINE_CPU_TIME_OF "ffmpeg", true);

    const slowdown_list *slowdowns = &story_tell(story)->slowdowns;
    assert_int_equal(slowdowns->count, 2);
    assert_string_equal(slowdowns->items[0].blame.culprit, "ffmpeg");
    assert_between(slowdowns->items[0].last_row->frame->number, 138, 142);
    assert_string_equal(slowdowns->items[1].blame.culprit, "crowds");
}

static void lose_cpu_with_a_little_more_work(struct game *game)
{
    mark(game);
    act_run(game->main, 0.15 * SLOW_MS, "main;update;physics");
    act_preempted(game->main, 0.85 * SLOW_MS);
}

static void a_little_more_usual_work_does_not_hide_a_rival(void **state)
{
    const struct case_ busy = {lose_cpu_with_a_little_more_work,
                               {MACHINE_CPU_TIME_OF "ffmpeg", MACHINE_CPU_PRESSURE},
                               COUNTER_TOTAL,
                               0.02,
                               2};

    assert_string_equal(hitch_of(&busy, true)->culprit, "ffmpeg");
}

static void run_on_slow_core(struct game *game)
{
    act_preempted(game->main, 0.01);
    game->main->cpu = 0;
    act_run(game->main, 9, "main;update;physics");
    act_preempted(game->main, 0.01);
    game->main->cpu = 1;
}

static void a_move_to_an_efficiency_core_explains_usual_work(void **state)
{
    for (int is_hybrid = 0; is_hybrid < 2; is_hybrid++) {
        struct story *story = game_play(
            (struct game){SAW_SWITCHES, .cpu_ms = 6, .gpu_ms = 3, .stutter = run_on_slow_core});

        story->timeline.core_kinds = strtab_add(&story->timeline.strings, is_hybrid ? "EPP" : "");
        assert_int_equal(story_tell(story)->hitches.items->condition,
                         is_hybrid ? CONDITION_SLOW_CORE : CONDITION_NONE);
    }
}

static void take_split_locks(struct game *game)
{
    for (int i = 0; i < 4; i++) {
        act_sleep(game->main, 12, "main;update;add_reference", SLEEP_PAGE_FAULT, "");
        act_run(game->main, 0.1, "main;update;add_reference");
    }
}

static void a_split_lock_is_named_where_the_kernel_punishes_it(void **state)
{
    for (int punishes = 0; punishes < 2; punishes++) {
        struct story *story = game_play(
            (struct game){SAW_SWITCHES, .cpu_ms = 6, .gpu_ms = 3, .stutter = take_split_locks});

        timeline_add_slice(&story->timeline, (struct slice){.category = CATEGORY_INFO});
        timeline_add_text_arg(&story->timeline, MACHINE_FACT_SPLIT_LOCK_MITIGATE,
                              punishes ? "1" : "0");

        const struct hitch *hitch = story_tell(story)->hitches.items;
        assert_int_equal(hitch->condition, punishes ? CONDITION_SPLIT_LOCK : CONDITION_NONE);
        assert_int_equal(hitch->cause, punishes ? CAUSE_BLOCKED : CAUSE_IO);
        assert_string_equal(hitch->culprit, "add_reference");
    }
}

static void stall_unseen(struct game *game)
{
    slow_span = (struct span){game->main->now_ns, game->main->now_ns + 200 * NS_PER_MS};
    act_run(game->main, 200, "main");
}

static void without_samples_a_threads_totals_tell_the_cause(void **state)
{
    static const enum cause causes[] = {CAUSE_CPU, CAUSE_PREEMPTED, CAUSE_BLOCKED};
    static const char *const names[] = {MACHINE_RUNNING_TIME, MACHINE_WAITING_TIME};

    for (size_t grown = 0; grown < ARRAY_SIZE(causes); grown++) {
        struct story *story = game_play(
            (struct game){SAW_NOTHING, .cpu_ms = 6, .gpu_ms = 3, .stutter = stall_unseen});

        for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
            struct counter *total = timeline_owned_counter(&story->timeline, 0, story->main->thread,
                                                           names[i], "ns", COUNTER_TOTAL);
            double ns = i == grown ? 200 * NS_PER_MS : 0;

            counter_add(total, STORY_START_NS, 0);
            counter_add(total, slow_span.begin_ns, 0);
            counter_add(total, slow_span.end_ns, ns);
            counter_add(total, story->end_ns, ns);
        }
        assert_int_equal(story_tell(story)->hitches.items->cause, causes[grown]);
    }
}

static void a_steady_quota_is_blamed_before_any_bystander(void **state)
{
    struct story *story = game_play(
        (struct game){SAW_SWITCHES, .cpu_ms = 2, .gpu_ms = 1, .every = 15, .stutter = lose_cpu});
    struct case_ steady = {.kind = COUNTER_TOTAL, .usual = 0.7};

    add_counter(story, &steady, MACHINE_THROTTLED_TIME, false);
    add_counter(story, &steady, MACHINE_CPU_TIME_OF "ffmpeg", false);

    const struct process_report *process = story_tell(story);
    assert_int_equal(process->hitches.count, 7);
    vec_foreach (hitch, &process->hitches)
        assert_int_equal(hitch->condition, CONDITION_CPU_QUOTA);
}

static void a_rival_that_is_always_there_only_casts_doubt_on_a_slow_present(void **state)
{
    struct case_ steady = {present_slowly,
                           {MACHINE_CPU_TIME_OF "ffmpeg", MACHINE_CPU_PRESSURE},
                           COUNTER_TOTAL,
                           .usual = 1};
    const struct hitch *hitch = hitch_of(&steady, false);

    assert_int_equal(hitch->cause, CAUSE_PRESENT);
    assert_int_equal(hitch->condition, CONDITION_NONE);
    assert_between(hitch->confidence, 0.1, 0.7);
}

static void fault_in_pieces(struct game *game)
{
    struct counter *faults = timeline_owned_counter(&game->story->timeline, 0, game->main->thread,
                                                    "page faults", "", COUNTER_TOTAL);

    counter_add(faults, game->main->now_ns, 0);
    for (int i = 0; i < 50; i++) {
        act_run(game->main, 1, "");
        act_preempted(game->main, 0.01);
    }
    counter_add(faults, game->main->now_ns, 30000);
}

static void page_faults_count_once(void **state)
{
    const struct hitch *hitch = game_report((struct game){SAW_SWITCHES, .cpu_ms = 6, .gpu_ms = 3,
                                                          .stutter = fault_in_pieces})
                                    ->hitches.items;

    assert_contains(hitch->note, "it had 30,000 page faults");
}

#define BLAMES(label, ...) TEST_WITH(blames, label, &((struct case_){__VA_ARGS__}))
#define HOG {MACHINE_CPU_TIME_OF "ffmpeg", MACHINE_CPU_PRESSURE}, COUNTER_TOTAL, 0.02, 2

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        BLAMES("a hog", lose_cpu, HOG, CONDITION_CPU_RIVAL, CAUSE_PREEMPTED, OWNER_PROCESS),
        BLAMES("a hog that starves the display server", present_slowly, HOG, CONDITION_CPU_RIVAL,
               CAUSE_PREEMPTED, OWNER_PROCESS),
        BLAMES("new work beside a hog", do_new_work, HOG, CONDITION_NONE, CAUSE_CPU, OWNER_GAME),
        TEST(a_rival_that_has_gone_is_blamed_no_longer),
        TEST(a_little_more_usual_work_does_not_hide_a_rival),
        TEST(rivals_that_a_player_cannot_close_are_told_apart),
        BLAMES("a quota", lose_cpu, {MACHINE_THROTTLED_TIME}, COUNTER_TOTAL, 0, 1,
               CONDITION_CPU_QUOTA, CAUSE_PREEMPTED, OWNER_KERNEL),
        BLAMES("steal", run_in_kernel, {MACHINE_STEAL_TIME}, COUNTER_TOTAL, 0.01, 1,
               CONDITION_CPU_STOLEN, CAUSE_CPU, OWNER_HARDWARE),
        BLAMES("reclaim", run_in_kernel, {MACHINE_CGROUP_MEMORY_PRESSURE}, COUNTER_TOTAL, 0.1, 1,
               CONDITION_RECLAIM, CAUSE_CPU, OWNER_KERNEL),
        BLAMES("swap", fault, {MACHINE_MEMORY_PRESSURE, MACHINE_SWAP_INS}, COUNTER_TOTAL, 0, 1,
               CONDITION_SWAP, CAUSE_IO, OWNER_KERNEL),
        BLAMES("the CPU's clock", do_usual_work_longer, {MACHINE_CPU_CLOCK}, COUNTER_LEVEL, 4000,
               400, CONDITION_CPU_CLOCK, CAUSE_CPU, OWNER_HARDWARE),
        BLAMES("a clock that drops too little", do_usual_work_longer, {MACHINE_CPU_CLOCK},
               COUNTER_LEVEL, 4000, 3000, CONDITION_NONE, CAUSE_CPU, OWNER_GAME),
        BLAMES("new work at a low clock", do_new_work, {MACHINE_CPU_CLOCK}, COUNTER_LEVEL, 4000,
               400, CONDITION_NONE, CAUSE_CPU, OWNER_GAME),
        BLAMES("another GPU client", draw_usual_scene_longer, {MACHINE_GPU_TIME_OF "ffmpeg"},
               COUNTER_TOTAL, 0.1, 0.95, CONDITION_GPU_RIVAL, CAUSE_GPU, OWNER_PROCESS),
        BLAMES("the GPU's clock", draw_usual_scene_longer, {MACHINE_GPU_CLOCK}, COUNTER_LEVEL, 2500,
               200, CONDITION_GPU_CLOCK, CAUSE_GPU, OWNER_HARDWARE),
        BLAMES("eviction", draw_usual_scene_longer, {MACHINE_GPU_EVICTED}, COUNTER_LEVEL, 1e6, 3e8,
               CONDITION_GPU_EVICTION, CAUSE_GPU, OWNER_HARDWARE),
        TEST(without_samples_a_threads_totals_tell_the_cause),
        TEST(a_steady_quota_is_blamed_before_any_bystander),
        TEST(a_rival_that_is_always_there_only_casts_doubt_on_a_slow_present),
        TEST(page_faults_count_once),
        TEST(a_move_to_an_efficiency_core_explains_usual_work),
        TEST(a_split_lock_is_named_where_the_kernel_punishes_it),
    };

    return RUN_TESTS(tests, NULL);
}
