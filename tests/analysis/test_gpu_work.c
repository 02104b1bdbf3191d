/* What a hitch says of the work that its frame gave the GPU. */
#include "story.h"
#include "util/time.h"

#define FRAMES 120
#define SLOW_FRAME 60

static void count(struct story *story, slice_id batch, const char *pipeline, uint64_t draws)
{
    struct counted_work work = {batch, strtab_add(&story->timeline.strings, pipeline),
                                .amounts = {draws}};

    vec_push(&story->timeline.graphics.counted_work, work);
}

/* Of the batch that was just submitted. */
static slice_id add_inside(struct story *story, slice_id batch, const char *name, double ms)
{
    struct timeline *timeline = &story->timeline;
    int64_t begin_ns = timeline->slices.items[batch].begin_ns;

    return timeline_add_slice(
        timeline, (struct slice){
                      begin_ns, begin_ns + (int64_t)(ms * NS_PER_MS), story->queue->tracks.labels,
                      .name = strtab_add(&timeline->strings, name), .category = CATEGORY_GPU_PASS});
}

static const struct hitch *play(slice_id (*submit)(struct story *, struct actor *, bool is_slow))
{
    struct story *story = story_create(SAW_SWITCHES, "game");
    struct actor *rasterizer = story_actor(story, "llvmpipe-0");

    for (int frame = 0; frame < FRAMES; frame++) {
        act_run(story->main, 2, "main;update");

        slice_id batch = submit(story, rasterizer, frame == SLOW_FRAME);
        act_wait_fence(story->main, batch);
        act_present(story->main, 0.1, batch);
    }

    const struct process_report *report = story_tell(story);
    assert_int_equal(report->hitches.count, 1);
    return report->hitches.items;
}

static slice_id compile_at_first_use(struct story *story, struct actor *rasterizer, bool is_slow)
{
    slice_id batch = act_submit(story->main, story->queue, is_slow ? 80 : 3, NULL, 0);

    if (is_slow) {
        add_inside(story, batch, "first use", 0);
        timeline_add_arg(&story->timeline, "pipeline", ARG_STRING,
                         strtab_add(&story->timeline.strings, "water"));
        act_await(rasterizer, story->main, story->main->now_ns);
        act_run(rasterizer, 77, "start@libvulkan_lvp.so;emit@libLLVM-15.so.1");
    }
    return batch;
}

static void a_compile_inside_a_batch_names_the_pipeline(void **state)
{
    const struct hitch *hitch = play(compile_at_first_use);

    assert_int_equal(hitch->cause, CAUSE_COMPILE);
    assert_non_null(hitch->first_use);
    assert_string_equal(hitch->first_use, "water");

    const char *activities = "";
    vec_foreach (segment, &hitch->path)
        activities = scratch_printf("%s%s; ", activities, segment->activity);
    assert_contains(activities, "(100% compiling)");
}

/* From frame 60 on all pipelines do more. Frame 90, in the middle of those, has a burst in one. */
static void one_odd_frame_does_not_speak_for_a_slowdown(void **state)
{
    struct story *story = story_create(SAW_SWITCHES, "game");

    for (int frame = 0; frame < FRAMES; frame++) {
        bool is_odd = frame >= 89 && frame <= 91;
        uint64_t draws = frame < SLOW_FRAME ? 10 : 100;

        act_run(story->main, 2, "main;update");

        slice_id batch =
            act_submit(story->main, story->queue, (double)draws / 10 + is_odd, NULL, 0);
        count(story, batch, "terrain", draws);
        count(story, batch, "smoke", is_odd ? 4 * draws : draws);
        act_wait_fence(story->main, batch);
        act_present(story->main, 0.1, batch);
    }

    const struct process_report *process = story_tell(story);
    assert_int_equal(process->slowdowns.count, 1);
    assert_string_equal(process->slowdowns.items->blame.culprit, "batch");
}

static slice_id draw_under_load(struct story *story, struct actor *rasterizer, bool is_slow,
                                uint64_t draws, double ms)
{
    slice_id batch = act_submit(story->main, story->queue, is_slow ? 100 : 3, NULL, 0);

    timeline_add_arg(&story->timeline, "draws", ARG_UINT, is_slow ? draws + 3 : 4);
    count(story, batch, "terrain", 3);
    count(story, batch, "smoke", is_slow ? draws : 1);
    if (is_slow) {
        act_await(rasterizer, story->main, story->main->now_ns);
        act_preempted(rasterizer, 97 - ms);
        act_run(rasterizer, ms, "start@libvulkan_lvp.so");
    }
    return batch;
}

static slice_id draw_more(struct story *story, struct actor *rasterizer, bool is_slow)
{
    return draw_under_load(story, rasterizer, is_slow, 100, 20);
}

static slice_id draw_a_little_more(struct story *story, struct actor *rasterizer, bool is_slow)
{
    return draw_under_load(story, rasterizer, is_slow, 5, 2);
}

static void grown_work_is_blamed_though_load_stretched_it(void **state)
{
    const struct hitch *hitch = play(draw_more);

    assert_int_equal(hitch->cause, CAUSE_GPU);
    assert_string_equal(hitch->culprit, "smoke");
}

static void grown_work_is_told_where_load_is_blamed(void **state)
{
    const struct hitch *hitch = play(draw_a_little_more);

    assert_int_equal(hitch->cause, CAUSE_PREEMPTED);
    assert_int_equal(hitch->work_change_count, 1);
    assert_int_equal(hitch->work_changes[0].amount, 8);
}

static slice_id time_terrain(struct story *story, bool is_slow, double usual_ms, double terrain_ms)
{
    slice_id batch = act_submit(story->main, story->queue, usual_ms + (is_slow ? 25 : 0), NULL, 0);

    count(story, batch, "terrain", 1);
    if (is_slow)
        add_inside(story, batch, "terrain", terrain_ms);
    return batch;
}

static slice_id time_steady_work(struct story *story, struct actor *rasterizer, bool is_slow)
{
    return time_terrain(story, is_slow, 40, 38);
}

static slice_id time_grown_work(struct story *story, struct actor *rasterizer, bool is_slow)
{
    return time_terrain(story, is_slow, 2, 26);
}

static void a_pipeline_timed_only_in_the_slow_frame_is_sure_only_if_it_must_have_grown(void **state)
{
    const struct hitch *grown = play(time_grown_work);

    assert_string_equal(grown->culprit, "terrain");
    assert_true(grown->confidence >= SURE_CONFIDENCE);
    assert_true(play(time_steady_work)->confidence < LIKELY_CONFIDENCE);
}

static slice_id begin_late(struct story *story, struct actor *rasterizer, bool is_slow)
{
    struct timeline *timeline = &story->timeline;
    int64_t now_ns = story->main->now_ns;

    if (is_slow) {
        story->queue->free_ns = now_ns + 50 * NS_PER_MS;
        timeline_add_slice(
            timeline,
            (struct slice){now_ns, story->queue->free_ns, story->queue->tracks.waits,
                           .name = strtab_add(&timeline->strings, "wait for swapchain image"),
                           .category = CATEGORY_GPU_WAIT, .role = ROLE_SWAPCHAIN,
                           .flags = SLICE_INFERRED});
    }
    return act_submit(story->main, story->queue, 3, NULL, 0);
}

static void a_gap_before_a_batch_is_not_surely_the_compositors(void **state)
{
    const struct hitch *hitch = play(begin_late);

    assert_int_equal(hitch->cause, CAUSE_PRESENT);
    assert_true(hitch->confidence < SURE_CONFIDENCE);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_compile_inside_a_batch_names_the_pipeline),
        TEST(one_odd_frame_does_not_speak_for_a_slowdown),
        TEST(grown_work_is_blamed_though_load_stretched_it),
        TEST(grown_work_is_told_where_load_is_blamed),
        TEST(a_pipeline_timed_only_in_the_slow_frame_is_sure_only_if_it_must_have_grown),
        TEST(a_gap_before_a_batch_is_not_surely_the_compositors),
    };

    return RUN_TESTS(tests, NULL);
}
