/* Totals by ITT task. */
#include "export/report/json.h"
#include "export/report/text.h"
#include "readers.h"
#include "story.h"
#include "util/time.h"

static void add_task(struct story *story, track_id track, const char *name, int begin_ms,
                     int end_ms)
{
    timeline_add_slice(&story->timeline, (struct slice){STORY_START_NS + begin_ms * NS_PER_MS,
                                                        STORY_START_NS + end_ms * NS_PER_MS, track,
                                                        strtab_add(&story->timeline.strings, name),
                                                        .category = CATEGORY_ITT});
}

/* It has neither samples nor Vulkan work. */
static struct story *play(void)
{
    struct story *story = story_create(SAW_NOTHING, "solver");
    struct timeline *timeline = &story->timeline;
    track_id first = timeline_thread_track(timeline, story->main->thread);
    track_id second = timeline_thread_track(timeline, story_actor(story, "worker")->thread);
    track_id overlapped = timeline_track(timeline, 1, first, TRACK_FLAT, "ITT overlapped");

    add_task(story, first, "solve", 0, 100);
    add_task(story, first, "split", 10, 70);
    add_task(story, first, "split", 20, 40);
    add_task(story, first, "marker", 80, 80);
    add_task(story, second, "split", 30, 40);
    add_task(story, overlapped, "load", 5, 45);
    add_task(story, overlapped, "load", 10, 20);
    return story;
}

static const char *written(struct story *story, bool as_json, bool all)
{
    const char *path = scratch_unique_path("report");
    FILE *out = fopen(path, "w");

    story_tell(story);
    if (as_json)
        report_json_write(out, story->analysis->report);
    else
        report_text_write(out, story->analysis->report, all);
    assert_int_equal(fclose(out), 0);
    return scratch_read(path, NULL);
}

#define TIMES                                                                                      \
    "[(t['name'], t['count'], t['total_ms'], t['self_ms'], t['mean_ms'], t['longest_ms']) for t "  \
    "in j['processes'][0]['tasks']]"

static void nested_recursive_and_overlapped_tasks_are_summed(void **state)
{
    const char *json = written(play(), true, false);

    assert_valid_json(json, "report");
    assert_string_equal(json_eval(json, TIMES), "[('solve', 1, 100.0, 40.0, 100.0, 100.0), "
                                                "('split', 3, 70.0, 70.0, 30.0, 60.0), "
                                                "('load', 2, 50.0, 50.0, 25.0, 40.0)]");
    assert_string_equal(
        json_eval(
            json,
            "[(t['thread'], t['total_ms']) for t in j['processes'][0]['tasks'][1]['threads']]"),
        "[('main', 60.0), ('worker', 10.0)]");
}

static void the_text_has_a_row_for_each_task_and_with_all_each_thread(void **state)
{
    const char *text = written(play(), false, false);

    assert_contains(text, "1    100 ms     40 ms    100 ms    100 ms  solve on \"main\"\n");
    assert_contains(text, "split on 2 threads\n");
    assert_lacks(text, "worker");
    assert_contains(written(play(), false, true), "  on \"worker\" (101)\n");
}

static void only_tasks_in_the_chosen_time_count(void **state)
{
    struct story *story = play();

    story->scope.window.begin_ns = STORY_START_NS + 75 * NS_PER_MS;
    assert_string_equal(
        json_eval(written(story, true, false), "[t['name'] for t in j['processes'][0]['tasks']]"),
        "['solve']");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(nested_recursive_and_overlapped_tasks_are_summed),
        TEST(the_text_has_a_row_for_each_task_and_with_all_each_thread),
        TEST(only_tasks_in_the_chosen_time_count),
    };

    return RUN_TESTS(tests, NULL);
}
