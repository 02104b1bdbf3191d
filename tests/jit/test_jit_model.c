/* Which code lay where when, and what names tell. */
#include "support/unit.h"

#include "import/base/jit_frames.h"

#define PID 7

static jit_code_id load(struct jit *jit, int32_t pid, int64_t time_ns, uint64_t address,
                        uint64_t size)
{
    return jit_add_code(
        jit, &(struct jit_load){
                 .pid = pid, .time_ns = time_ns, .address = address, .size = size, .name = "code"});
}

static uint32_t next_random(uint64_t *seed, uint32_t limit)
{
    *seed = *seed * 6364136223846793005ull + 1442695040888963407ull;
    return (uint32_t)(*seed >> 33) % limit;
}

static jit_code_id search_all(const struct jit *jit, uint64_t address, int64_t time_ns)
{
    jit_code_id latest = 0;

    for (jit_code_id id = 1; id <= jit->codes.count; id++) {
        const struct jit_code *code = jit_code(jit, id);
        if (address - code->address < code->size && code->loaded_ns <= time_ns &&
            (!latest || code->loaded_ns >= jit_code(jit, latest)->loaded_ns))
            latest = id;
    }
    int64_t unloaded_ns = latest ? jit_code(jit, latest)->unloaded_ns : 0;
    return unloaded_ns && unloaded_ns <= time_ns ? 0 : latest;
}

static void searches_agree_with_a_scan_of_all_loads(void **state)
{
    struct jit jit = {0};
    uint64_t seed = 1;

    for (int i = 0; i < 600; i++) {
        int64_t loaded_ns = 1 + next_random(&seed, 1000);
        jit_code_id id =
            load(&jit, PID, loaded_ns, next_random(&seed, 2000), next_random(&seed, 90));
        if (i % 3 == 0)
            jit_unload(&jit, id, loaded_ns + next_random(&seed, 200));

        for (int j = 0; j < 20; j++) {
            uint64_t address = next_random(&seed, 2100);
            int64_t time_ns = next_random(&seed, 1100);
            struct jit_found found = jit_find(&jit, PID, address, time_ns);
            assert_int_equal(found.code, search_all(&jit, address, time_ns));
            assert_int_equal(found.code, search_all(&jit, address, found.from_ns));
            assert_int_equal(found.code, search_all(&jit, address, found.until_ns - 1));
        }
    }
    jit_finish(&jit);
}

static void a_child_has_its_parents_code_from_the_fork_to_an_exec(void **state)
{
    struct jit jit = {0};
    jit_code_id before = load(&jit, PID, 10, 0x100, 16);

    load(&jit, PID, 30, 0x100, 16);
    jit_fork(&jit, PID + 1, PID, 20);
    assert_int_equal(jit_find(&jit, PID + 1, 0x100, 40).code, before);
    jit_exec(&jit, PID + 1);
    assert_int_equal(jit_find(&jit, PID + 1, 0x100, 50).code, 0);
    jit_finish(&jit);
}

static void impossible_loads_are_refused(void **state)
{
    struct jit jit = {0};

    assert_int_equal(load(&jit, PID, 10, UINT64_MAX - 4, 16), 0);
    assert_int_equal(load(&jit, PID, 10, 0, 1ull << 40), 0);
    assert_int_equal(load(&jit, PID, -1, 0x100, 16), 0);
    assert_int_equal(load(&jit, 0, 10, 0x100, 16), 0);
    assert_int_equal(jit.codes.count, 0);
    jit_finish(&jit);
}

static void names_tell_tier_function_and_source(void **state)
{
    static const char *const cases[][2] = {
        {"JS:*draw /my game/a.js:12:3", "TurboFan|draw /my game/a.js:12:3|/my game/a.js:12|0"},
        {"JS:+'get x a.js:2:1", "Maglev|get x a.js:2:1|a.js:2|0"},
        {"LazyCompile:~f a.js:5", "interpreter|f a.js:5|a.js:5|1"},
        {"JS:fib-3-liftoff", "Liftoff|JS:fib-3|:0|0"},
        {"Builtin:JSEntry", "builtin|Builtin:JSEntry|:0|1"},
        {"py::f:/a.py", "interpreter|py::f:/a.py|/a.py:0|1"},
        {"py::trace::f:/a.py:4:66", "trace|py::trace::f:/a.py:4:66|/a.py:4|0"},
        {"py::side-trace::?:", "side trace|py::side-trace::?:|:0|0"},
        {"py::side-trace::f:/a#1.py:4:66#2",
         "side trace|py::side-trace::f:/a#1.py:4:66#2|/a#1.py:4|0"},
        {"void [G] W::T()[QuickJitted]", "QuickJitted|void [G] W::T()|:0|0"},
        {"[JIT] f@a.rb:8", "YJIT|[JIT] f@a.rb:8|a.rb:8|0"},
        {"zjit::f@a.rb:8", "ZJIT|zjit::f@a.rb:8|a.rb:8|0"},
        {"int A.f(int[])", "|int A.f(int[])|:0|0"},
        {"JS:", "|JS:|:0|0"},
    };
    struct strtab strings = {0};

    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        struct jit_name_facts facts = jit_name_facts(&strings, cases[i][0]);
        assert_string_equal(scratch_printf("%s|%s|%s:%u|%d", strtab_get(&strings, facts.tier),
                                           strtab_get(&strings, facts.function),
                                           strtab_get(&strings, facts.file), facts.line,
                                           facts.is_support),
                            cases[i][1]);
    }
    strtab_finish(&strings);
}

static const char *source_at(struct jit_frames *frames, uint64_t address)
{
    struct timeline *timeline = frames->timeline;
    struct jit_found found = jit_find(&timeline->jit, PID, address, 2);
    struct jit_frame source = jit_frame_of(&timeline->jit, &found, 2);
    stack_frame_id id = jit_frames_get(frames, &source);
    const struct stack_frame *frame = &timeline->profile.frames.items[id];

    return scratch_printf("%u %s:%u", id, strtab_get(&timeline->strings, frame->file), frame->line);
}

static void each_line_of_each_file_is_one_frame(void **state)
{
    struct timeline timeline;
    struct jit_frames frames;

    timeline_init(&timeline);
    jit_frames_init(&frames, &timeline);
    load(&timeline.jit, PID, 1, 100, 40);
    jit_add_line(&timeline.jit, 0, "a.js", 1);
    jit_add_line(&timeline.jit, 20, "b.js", 1);
    jit_add_line(&timeline.jit, 10, "a.js", 2);
    jit_add_line(&timeline.jit, 30, "a.js", 1);

    assert_string_equal(source_at(&frames, 100), "1 a.js:1");
    assert_string_equal(source_at(&frames, 110), "2 a.js:2");
    assert_string_equal(source_at(&frames, 120), "3 b.js:1");
    assert_string_equal(source_at(&frames, 130), "1 a.js:1");
    jit_frames_finish(&frames);
    timeline_finish(&timeline);
}

static void a_maps_entry_is_in_doubt_if_any_address_in_it_was_seen(void **state)
{
    struct jit_load hidden = {JIT_FROM_MAP, PID, .size = 10, .name = "hidden"};
    struct jit_load over = {JIT_FROM_MAP, PID, .address = 100, .size = 40, .name = "over"};
    struct timeline timeline;
    struct jit_frames frames;

    timeline_init(&timeline);
    jit_frames_init(&frames, &timeline);
    hidden.address = 110;
    jit_code_id unseen = jit_add_code(&timeline.jit, &hidden);
    hidden.address = 120;
    jit_code_id seen_first = jit_add_code(&timeline.jit, &hidden);
    hidden.address = 130;
    jit_code_id seen_later = jit_add_code(&timeline.jit, &hidden);
    jit_add_code(&timeline.jit, &over);

    source_at(&frames, 125);
    source_at(&frames, 135);
    jit_doubt_hidden(&timeline.jit);
    assert_false(jit_code(&timeline.jit, unseen)->is_uncertain);
    assert_true(jit_code(&timeline.jit, seen_first)->is_uncertain);
    assert_true(jit_code(&timeline.jit, seen_later)->is_uncertain);
    jit_frames_finish(&frames);
    timeline_finish(&timeline);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(searches_agree_with_a_scan_of_all_loads),
        TEST(a_child_has_its_parents_code_from_the_fork_to_an_exec),
        TEST(each_line_of_each_file_is_one_frame),
        TEST(a_maps_entry_is_in_doubt_if_any_address_in_it_was_seen),
        TEST(impossible_loads_are_refused),
        TEST(names_tell_tier_function_and_source),
    };
    return RUN_TESTS(tests, NULL);
}
