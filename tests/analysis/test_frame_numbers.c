/* Frames count on through a window's swapchains, in captures with and without surfaces. */
#include "support/sideband_file.h"
#include "support/unit.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "import/import.h"
#include "import/sources.h"
#include "support/analysed.h"

#define STEP_NS 1000

struct script {
    struct sideband_file *file;
    uint64_t present_counts[26];
    bool has_surfaces;
    int64_t now_ns;
};

static void add_object(struct script *script, uint64_t handle, enum sb_object_event event,
                       uint64_t value)
{
    struct sb_object object = {
        script->now_ns, handle, value, .device = 1, .object_type = VK_OBJECT_TYPE_SWAPCHAIN_KHR,
        .event = event};

    SIDEBAND_ADD(script->file, SB_OBJECT, object, NULL, 0);
}

static void play_word(struct script *script, const char *word)
{
    bool is_present = *word >= 'a';
    uint64_t handle = (uint64_t)word[!is_present];
    uint64_t *present_count = &script->present_counts[handle - 'a'];

    script->now_ns += STEP_NS;
    if (*word == '+') {
        *present_count = 0;
        add_object(script, handle, SB_OBJECT_CREATED, 0);
        if (script->has_surfaces)
            add_object(script, handle, SB_OBJECT_ON_SURFACE, (uint64_t)word[2]);
    } else if (*word == '-') {
        add_object(script, handle, SB_OBJECT_DESTROYED, script->has_surfaces ? *present_count : 0);
    } else if (*word == '?') {
        (*present_count)++;
    } else {
        struct sb_call call = {
            script->now_ns,         script->now_ns + 10, SIDEBAND_PID, VK_SUCCESS, 1,
            SB_CALL_QueuePresentKHR};
        struct sb_operand frame = {SB_OP_FRAME, 0, 0, handle, (*present_count)++};
        SIDEBAND_ADD(script->file, SB_CALL, call, &frame, sizeof(frame));
    }
}

/* "+a1" makes the swapchain a on surface 1, "a" presents it, "?a" does so unrecorded, and "-a"
 * destroys it. */
static struct timeline *play(const char *words, bool has_surfaces)
{
    struct script script = {sideband_file_create(), .has_surfaces = has_surfaces};

    sideband_add_chunk(script.file, SB_EVENTS, 0, (int64_t)strlen(words) * STEP_NS + STEP_NS);
    for (; *words; words += strcspn(words, " "), words += *words == ' ')
        play_word(&script, words);
    return &sideband_read(script.file->bytes, script.file->size)->timeline;
}

/* Each present in turn, as its window's letter and its number, and "!" if it has no frame time. */
static const char *numbers(const char *words, bool has_surfaces)
{
    const struct timeline *timeline = play(words, has_surfaces);
    track_id first_track = 0;
    const char *text = "";

    for (slice_id call = 1; call < timeline->slices.count; call++) {
        vec_foreach (frame, &timeline->graphics.frames) {
            track_id track = timeline->slices.items[frame->slice].track;
            if (frame->present != call)
                continue;

            first_track = first_track ? first_track : track;
            assert_int_equal(timeline_find_arg(timeline, call, "frame")->value, frame->number);
            text = scratch_printf("%s %c%d%s", text, track == first_track ? 'A' : 'B',
                                  (int)frame->number, frame->follows ? "" : "!");
        }
    }
    return text + 1;
}

static void assert_numbers(const char *words, const char *expected)
{
    assert_string_equal(numbers(words, true), expected);
    assert_string_equal(numbers(words, false), expected);
}

static void a_window_counts_on_however_its_swapchain_is_remade(void **state)
{
    assert_numbers("+a1 a a -a +a1 a a -a", "A0! A1 A2 A3");
    assert_numbers("+a1 a a +b1 b -a b +c1 c", "A0! A1 A2 A3 A4");
    assert_numbers("+a1 a a -a +b2 b +a1 a -b a", "A0! A1 A2 A3 A4");
    assert_numbers("+a1 a a +b1 -a +c1 -b c", "A0! A1 A2");
}

static void each_window_has_its_own_count(void **state)
{
    assert_numbers("+a1 +b2 a b a -b +c2 a c a", "A0! B0! A1 A2 B1 A3");
    assert_numbers("+a1 +b2 a a b -b +c2 c", "A0! A1 B0! B1");
    assert_numbers("+a1 +b2 a a b -b +c2 -a +d1 c d", "A0! A1 B0! B1 A2");
    assert_numbers("+a1 +b2 a a b +c2 -b +d1 -a c d", "A0! A1 B0! B1 A2");
    assert_numbers("+a1 +b2 a b -b a -a +c1 c", "A0! B0! A1 A2");
}

static void surfaces_tell_apart_what_the_order_of_events_cannot(void **state)
{
    assert_string_equal(numbers("+a1 +b2 a a b -b -a +c1 +d2 c d", true), "A0! A1 B0! A2 B1");
    assert_string_equal(numbers("+a1 a a +b2 b -a +c1 c", true), "A0! A1 B0! A2");
}

static void frames_that_were_not_recorded_keep_their_numbers(void **state)
{
    assert_string_equal(numbers("+a1 a ?a -a +b1 ?b -b +c1 c c", true), "A0! A3! A4");
    assert_numbers("+a1 ?a a -a +b1 ?b b", "A1! A3!");
}

static void a_number_finds_one_frame(void **state)
{
    struct timeline *timeline = play("+a1 a a a -a +b1 b b b", false);
    struct selection selection = {.has_frames = true, .first_frame = 2, .last_frame = 4};
    struct scope scope;

    assert_true(selection_resolve(&selection, timeline, &scope));
    assert_int_equal(scope.window.begin_ns, 3 * STEP_NS + 10);
    assert_int_equal(scope.window.end_ns, 8 * STEP_NS + 10);
    const struct report *report = analyse(timeline, WHOLE_SCOPE)->report;
    assert_int_equal(report_find_frame(report, 1).row->end_ns, 3 * STEP_NS + 10);
    assert_int_equal(report_find_frame(report, 4).row->end_ns, 8 * STEP_NS + 10);
}

/* The words go among the state, and then a chunk of events is sifted out. */
static bool may_skip_presents(const char *words)
{
    struct script script = {sideband_file_create(), .has_surfaces = true};
    struct sb_device device = {1, .device = 1, .timestamp_period_ns = 1};
    struct sources sources = {0};
    struct timeline timeline;

    SIDEBAND_ADD(script.file, SB_DEVICE, device, "", 1);
    for (; *words; words += strcspn(words, " "), words += *words == ' ')
        play_word(&script, words);
    sideband_add_chunk(script.file, SB_EVENTS, 0, script.now_ns);

    timeline_init(&timeline);
    timeline.is_excerpt = timeline.sieve.is_on = true;
    assert_true(sources_add_bytes(&sources, "42.qprof", script.file->bytes, script.file->size));
    assert_true(import_sources(&timeline, &sources, &(struct import_options){0}));

    bool is_sound = !timeline.sieve.is_unsound;
    sources_finish(&sources);
    timeline_finish(&timeline);
    return is_sound;
}

static void presents_are_skipped_only_where_no_number_depends_on_them(void **state)
{
    assert_true(may_skip_presents("+a1"));
    assert_true(may_skip_presents("+a1 ?a +b1 -a ?b -b +c2"));
    assert_false(may_skip_presents("+a1 ?a +b1"));
    assert_false(may_skip_presents("+a1 ?a +b2 -a"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(presents_are_skipped_only_where_no_number_depends_on_them),
        TEST(a_window_counts_on_however_its_swapchain_is_remade),
        TEST(each_window_has_its_own_count),
        TEST(surfaces_tell_apart_what_the_order_of_events_cannot),
        TEST(frames_that_were_not_recorded_keep_their_numbers),
        TEST(a_number_finds_one_frame),
    };

    return RUN_TESTS(tests, NULL);
}
