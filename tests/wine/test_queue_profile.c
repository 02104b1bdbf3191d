/* vkd3d-proton's queue profile. It is not packaged, so the sample follows its source. */
#include "timeline/wine_threads.h"
#include "util/time.h"
#include "wine/text_inputs.h"

#define PROFILE SAMPLE("queue_profile/absolute.json")
#define CLOSED "sed '$s/,$/]/'"

static const char profile_slices[] =
    "Wine thread 0128/vkd3d pso: 00000000deadbeef GFX OK 10-90\n"
    "Wine thread 0140/vkd3d regions: EXECUTE 110-140\n"
    "Wine thread 0140/vkd3d cpu: SUBMIT #1 (2 lists) 100-100\n"
    "Wine thread 0140/vkd3d GPU by fences, family 0, DIRECT, tid 0x0144, prio 0, 00000000012A0F60: "
    "SUBMIT #1 (2 lists) 130-1030 inferred <- 100\n"
    "Wine thread 0140/vkd3d submit: SUBMIT #1 (2 lists) 100-130\n"
    "Wine thread 0128/vkd3d IDXGISwapChain::Present(): PRESENT 200-1050\n"
    "Wine thread 0140/vkd3d vkQueuePresentKHR: 1 1100-1100\n"
    "/vkd3d present wait: WAIT (id = 1) 1200-5200\n";

static void every_saved_form_gives_the_same_slices(void **state)
{
    static const char *const filters[] = {
        "cat",
        CLOSED,
        CLOSED " | python3 -m json.tool",
        CLOSED " | python3 -m json.tool --compact --sort-keys",
        "printf '{\"traceEvents\":'; " CLOSED "; echo }",
        "sed 's/$/\\r/'",
        "printf '\\357\\273\\277'; cat",
        "iconv -t UTF-16",
        "gzip",
        "zstd",
    };

    for (size_t i = 0; i < sizeof(filters) / sizeof(*filters); i++) {
        struct reading *profile = reading_add_filtered(NULL, PROFILE, filters[i]);
        if (strcmp(reading_slices(profile), profile_slices) != 0 || *profile->messages)
            fail_test("after `%s`:\n%s%s", filters[i], profile->messages, reading_slices(profile));
    }
}

static void damage_costs_only_the_event_that_it_is_in(void **state)
{
    static const char *const filters[] = {
        "sed '4s/^/{ \"name\": \"to/'",
        "sed '4s/^/{ \"name\": \"torn\", \"ph\\n/'",
        "sed '4s/^/{ \"name\": \"late\", \"tid\": \"a\", \"ts\": 1e300 },/'",
    };

    for (size_t i = 0; i < sizeof(filters) / sizeof(*filters); i++) {
        struct reading *profile = reading_add_filtered(NULL, PROFILE, filters[i]);
        assert_string_equal(reading_slices(profile), profile_slices);
        assert_contains(profile->messages, "line 4 is damaged or unfinished; skipped 1 of");
    }
    assert_contains(reading_add_filtered(NULL, PROFILE, "head -c -20")->messages, "in line 10");
}

static void events_join_the_captures_threads_and_clock(void **state)
{
    struct reading *profile = reading_create();

    reading_add_clocks(profile, 2000, 60ll * NS_PER_S);
    wine_ids_bind(&profile->timeline, 0x124, 0x128, reading_add_thread(profile, 501, "main"), 0);
    reading_add_filtered(profile, PROFILE, "cat");
    assert_contains(reading_slices(profile), "main/vkd3d pso: 00000000deadbeef GFX OK 8-88\n");
    assert_int_equal(profile->timeline.processes.count - 1, 1);
}

static void events_join_a_logs_threads(void **state)
{
    struct reading *both = reading_add_filtered(NULL, SAMPLE("wine_log/proton-fsync.log"), "cat");

    reading_add_filtered(both, PROFILE, "cat");
    assert_contains(reading_slices(both), "main/vkd3d pso: 00000000deadbeef GFX OK 10-90\n");
    assert_int_equal(both->timeline.processes.count - 1, 1);
}

static void a_native_build_gives_linux_ids(void **state)
{
    struct reading *profile = reading_create();

    reading_add_thread(profile, 0x128, "main");
    reading_add_filtered(profile, PROFILE, "sed 's/tid 0x0144/tid 324/'");
    assert_contains(reading_slices(profile), "main/vkd3d pso");
}

/* The capture's presents return at 7,000 us and then ever further apart. */
static struct reading *read_relative(int stretch)
{
    struct reading *profile = reading_create();
    thread_id thread = reading_add_thread(profile, 501, "queue");
    const char *text = "[\n";

    wine_ids_bind(&profile->timeline, 0x124, 0x140, thread, 0);
    for (int i = 0; i < 8; i++) {
        slice_id call = reading_add_call(profile, thread, 6900 + i * i * 1000, 7000 + i * i * 1000);
        vec_push(&profile->timeline.graphics.frames, (struct frame){0, call, thread, i});
        text = scratch_printf("%s{ \"name\": \"%d\", \"ph\": \"i\", \"tid\": \"0x0140\", "
                              "\"pid\": \"vkQueuePresentKHR\", \"ts\": %d.0 },\n",
                              text, i, 500 + i * i * 1000 * stretch);
    }
    return reading_add_text(profile, text);
}

static void relative_times_are_aligned_by_presents(void **state)
{
    struct reading *profile = read_relative(1);

    assert_contains(reading_slices(profile), "vkQueuePresentKHR: 2 11000-11000 inferred\n");
    assert_contains(profile->messages,
                    "inferred from its presents; VKD3D_QUEUE_PROFILE_ABSOLUTE=1");
    assert_contains(read_relative(2)->messages, "do not line up");
}

#define EVENT(name, pid, tid, ts, dur)                                                             \
    "{\"name\": \"" name "\", \"ph\": \"X\", \"pid\": \"" pid "\", \"tid\": \"" tid                \
    "\", \"ts\": 100000" #ts ", \"dur\": " #dur "},\n"

static void a_wait_is_joined_to_the_signal_that_reached_its_value(void **state)
{
    const char *slices = reading_slices(reading_add_text(
        NULL, "[\n" EVENT("SIGNAL 0xa0 5", "0x0140", "family 0", 100, 10)
                  EVENT("SIGNAL 0xb0 7", "0x0140", "family 0", 200, 10)
                      EVENT("SIGNAL 0xa0 8", "0x0140", "family 0", 300, 10)
                          EVENT("SIGNAL 0xa0 5", "cpu signal", "0x0128", 400, 0)
                              EVENT("WAIT 0xa0 5", "0x0150", "family 1", 050, 70)
                                  EVENT("WAIT 0xa0 7", "0x0150", "family 1", 150, 170)
                                      EVENT("WAIT 0xa0 5", "0x0150", "family 1", 350, 70)
                                          EVENT("WAIT 0xa0 9", "0x0150", "family 1", 500, 70)));

    assert_contains(slices, "WAIT 0xa0 5 50-120 inferred <- 100\n");
    assert_contains(slices, "WAIT 0xa0 7 150-320 inferred <- 300\n");
    assert_contains(slices, "WAIT 0xa0 5 350-420 inferred <- 400\n");
    assert_contains(slices, "WAIT 0xa0 9 500-570 inferred\n");
}

static void beside_the_layer_it_adds_no_frames_and_names_pipelines(void **state)
{
    struct reading *both = reading_create();
    struct timeline *timeline = &both->timeline;
    thread_id thread = reading_add_thread(both, 501, "main");
    slice_id compile = reading_add_call(both, thread, 20, 80);

    wine_ids_bind(timeline, 0x124, 0x128, thread, 0);
    vec_push(&timeline->compiles,
             (struct compile){SAMPLE_START_NS + 20000, SAMPLE_START_NS + 80000, thread, compile,
                              strtab_add(&timeline->strings, "water.dxil")});
    vec_push(
        &timeline->graphics.frames,
        (struct frame){.present = reading_add_call(both, thread, 200, 1000), .thread = thread});
    reading_add_filtered(both, PROFILE, "cat");

    assert_int_equal(timeline->graphics.frames.count, 1);
    assert_int_equal(timeline->graphics.queues.count, 0);
    assert_int_equal(timeline->compiles.count, 1);
    assert_string_equal(strtab_get(&timeline->strings, timeline->compiles.items->name),
                        "PSO 00000000deadbeef: water.dxil");
}

/* Both threads always run when the profile's presents, but only one of them just then. */
static void a_thread_is_found_by_when_it_ran(void **state)
{
    struct reading *profile = reading_create();
    struct timeline *timeline = &profile->timeline;
    thread_id spinner = reading_add_thread(profile, 501, "spinner"),
              render = reading_add_thread(profile, 502, "render");
    const char *text = "[{\"name\": \"dummy\", \"tid\": \"0x0128\", \"ts\": 0},\n";

    for (int ms = 0; ms < 200; ms++) {
        struct sample sample = {SAMPLE_START_NS + ms * NS_PER_MS, spinner, 1,
                                .weight_ns = NS_PER_MS};

        vec_push(&timeline->profile.samples, sample);
        if (ms % 10)
            continue;
        sample.thread = render;
        vec_push(&timeline->profile.samples, sample);
        text = scratch_printf("%s{\"name\": \"PRESENT\", \"tid\": \"0x0128\", \"pid\": "
                              "\"IDXGISwapChain::Present()\", \"ts\": %d},\n",
                              text, 100000500 + ms * 1000);
    }
    reading_add_text(profile, text);
    assert_int_equal(timeline->graphics.frames.count, 20);
    assert_int_equal(timeline->graphics.frames.items->thread, render);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(every_saved_form_gives_the_same_slices),
        TEST(damage_costs_only_the_event_that_it_is_in),
        TEST(events_join_the_captures_threads_and_clock),
        TEST(events_join_a_logs_threads),
        TEST(a_native_build_gives_linux_ids),
        TEST(a_wait_is_joined_to_the_signal_that_reached_its_value),
        TEST(beside_the_layer_it_adds_no_frames_and_names_pipelines),
        TEST(a_thread_is_found_by_when_it_ran),
        TEST(relative_times_are_aligned_by_presents),
    };

    return RUN_TESTS(tests, NULL);
}
