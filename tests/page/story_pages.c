#include "story_pages.h"

#include "analysis/gains/gains.h"
#include "analysis/overview/overview.h"
#include "export/report/html.h"
#include "game.h"
#include "util/time.h"

#define HOSTILE "=\"a,b\"</script><!--<img src=x onerror=alert(1)>\033[2J\xff"
#define TEN_CALLS "a;b;c;d;e;f;g;h;i;j;"
#define LONG_NAME "std::vector<an_unbreakable_name_that_is_much_wider_than_the_screen_of_a_phone>"

/* use_pages.js knows these frames. */
static void stutter(struct game *game)
{
    uint64_t frame = game->story->frame_count;
    struct counter *clock =
        timeline_owned_counter(&game->story->timeline, 0, 0, "fan speed", "rpm", COUNTER_LEVEL);
    bool is_slowed = frame >= 4000 && frame < 5000;

    counter_add(clock, game->main->now_ns, is_slowed ? 3000 : 1000);
    if (is_slowed) {
        act_run(game->main, 2, "main;update;scan_events;strcmp@libc.so.6");
    } else if (frame == 1000 || frame == 1500) {
        act_await(game->worker, game->main, game->main->now_ns);
        act_run(game->worker, frame == 1000 ? 60 : 90,
                "start;" TEN_CALLS TEN_CALLS TEN_CALLS TEN_CALLS "inflate_fast;memcpy@libc.so.6");
        act_await(game->main, game->worker, game->worker->now_ns);
        act_sleep(game->worker, 1, "start;await", SLEEP_FUTEX, "");
    } else if (frame == 1504) {
        act_call(game->main, 20, "vkCreateGraphicsPipelines", ROLE_COMPILE, HOSTILE);
    } else if (frame == 2500) {
        act_run(game->main, 400, "main;update;" LONG_NAME);
    } else if (frame > 5100 && frame % 200 == 0) {
        act_run(game->main, 30, scratch_printf("main;update;game+0x%x", (unsigned)frame));
    }
}

static void write_page(const char *name, struct story *story)
{
    FILE *out = fopen(scratch_path(name), "w");
    struct overview overview;

    assert_non_null(out);
    story_tell(story);
    gains_find(story->analysis);
    overview_init(&overview, story->analysis, (struct found_frame){0});
    report_html_write(out, &overview, (struct page_inputs){"cap", 1});
    overview_finish(&overview);
    assert_int_equal(fclose(out), 0);
}

static struct story *displayed(struct story *story)
{
    vec_foreach (frame, &story->timeline.graphics.frames)
        frame->displayed_ns = story->timeline.slices.items[frame->slice].end_ns + 5 * NS_PER_MS;
    return story;
}

static struct story *frozen(struct story *story)
{
    act_sleep(story->main, 3000, "main;wait_for_server;read@libc.so.6", SLEEP_PIPE, "");
    story->timeline.processes.items[1].last_watch = (struct last_watch){
        FRAMES_FROM_SWAPCHAIN, {STORY_START_NS, story->main->now_ns}, story->main->now_ns, true};
    return story;
}

/* The second window is drawn in every third frame, and a hitch in frame 150 holds up both. */
static struct story *play_two_windows(void)
{
    struct story *story = story_create(SAW_WAKERS, "editor");
    struct timeline *timeline = &story->timeline;
    struct slice preview = {.end_ns = STORY_START_NS,
                            .track = timeline_track(timeline, 1, 0, TRACK_FLAT, "Preview")};

    for (unsigned i = 0; i < 300; i++) {
        act_run(story->main, 5, "main;update");
        if (i == 150)
            act_run(story->main, 80, "main;autosave");
        act_present(story->main, 0, 0);
        if (i % 3)
            continue;

        slice_id call = act_call(story->main, 0.02, "vkQueuePresentKHR", ROLE_SWAPCHAIN, NULL);
        preview.begin_ns = preview.end_ns;
        preview.end_ns = story->main->now_ns;
        timeline_add_frame(
            timeline, preview,
            (struct frame){
                .present = call, .thread = story->main->thread, .number = i / 3, .follows = true});
    }
    return story;
}

static void add_task(struct story *story, const char *name, int64_t begin_ns)
{
    struct timeline *timeline = &story->timeline;

    timeline_add_slice(
        timeline, (struct slice){begin_ns, story->main->now_ns,
                                 timeline_thread_track(timeline, story->main->thread),
                                 strtab_add(&timeline->strings, name), .category = CATEGORY_ITT});
}

static struct story *play_tasks(void)
{
    struct story *story = story_create(SAW_WAKERS, "solver");

    for (unsigned i = 0; i < 50; i++) {
        int64_t begin_ns = story->main->now_ns;

        act_run(story->main, 4, "main;solve");
        act_run(story->main, 6, "main;solve;split");
        add_task(story, "solve", begin_ns);
        add_task(story, HOSTILE, begin_ns + 4 * NS_PER_MS);
    }
    return story;
}

void write_story_pages(void)
{
    write_page(
        "game.html",
        displayed(game_play((struct game){SAW_WAKERS, .name = HOSTILE, .frames = 6000, .cpu_ms = 6,
                                          .gpu_ms = 3, .stutter = stutter, .every = 1})));
    write_page("frozen.html", frozen(game_play((struct game){SAW_WAKERS, .cpu_ms = 6})));
    write_page("windows.html", play_two_windows());
    write_page("tasks.html", play_tasks());
}

static void stutter_often(struct game *game)
{
    unsigned random = (unsigned)rand_r(&game->seed);

    for (unsigned i = 0; i < 4; i++, random /= 16)
        act_run(game->main, 1,
                scratch_printf("main;" TEN_CALLS "system_%u;job_%u", i, random % 16));
    if (game->story->frame_count % 300 == 299)
        act_run(game->main, 40, "main;update;collect_garbage");
}

void write_ten_minute_page(void)
{
    write_page("long.html", displayed(game_play((struct game){
                                SAW_WAKERS, .frames = 600 * 144, .cpu_ms = 2.5, .noise_ms = 0.8,
                                .gpu_ms = 3, .stutter = stutter_often, .every = 1})));
}
